"""Searches of upstream's history. What they find is only a lead, or a reason to ask a person."""
