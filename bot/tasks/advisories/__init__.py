"""Which branch lacks which of upstream's security fixes."""
