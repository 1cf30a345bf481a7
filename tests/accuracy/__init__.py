"""`make accuracy`: how often the commands are right about real backports. It needs clones, so CI does not run it."""
