"""Tables of the crawl stage."""
