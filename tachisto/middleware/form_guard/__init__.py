"""Protect every POST form of the admin from stale tabs, double clicks and reloads.

Views and templates do not opt in: `middleware.FormGuardMiddleware` reads the rendered HTML.
"""
