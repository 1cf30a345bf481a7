"""Commands that people type in comments: parsing, declaring and authorising them."""
