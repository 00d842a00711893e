"""Crawl recipe sites, map titles to dishes, and keep recommendations fresh in SQL."""
