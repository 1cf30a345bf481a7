"""Opening the backports that a thread asks for, and keeping their table true."""
