"""The pages for researchers: URLs, study tabs, forms and views."""
