"""Understands ingredient lines, in English and Chinese, as known ingredients in one hierarchy."""
