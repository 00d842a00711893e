"""The sites that can be crawled: built-in ones, plug-ins, and any site by its address."""

from importlib.metadata import EntryPoint, entry_points

from foodchi.crawler.sites.base import Site
from foodchi.errors import BadInputError, NotFoundError

GROUP = "foodchi.sites"

_BUILT_IN = {
    "xiachufang": "foodchi.crawler.sites.xiachufang:Xiachufang",
    "foodcom": "foodchi.crawler.sites.foodcom:Foodcom",
    "demo": "foodchi.crawler.sites.xiachufang:Demo",
}
_REQUIRED = ("name", "origins", "start_urls", "kinds")


def site_names() -> list[str]:
    return sorted({*_BUILT_IN, *entry_points(group=GROUP).names})


def load_site(name: str) -> Site:
    """The site with this name, or at this address: `https://HOST`, or the host alone.

    Only the site that is asked for is imported, so a broken plug-in harms no other.
    """
    entry = _entry_point(name)
    if entry is None:
        from foodchi.crawler.sites.generic.site import GenericSite

        return GenericSite(name)
    culprit = f"The site {name!r} ({entry.value})"
    try:
        site = entry.load()()
    except Exception as error:
        raise BadInputError(f"{culprit} cannot be loaded: {type(error).__name__}: {error}") from error
    if not isinstance(site, Site):
        raise BadInputError(f"{culprit} must be a subclass of foodchi.crawler.sites.base.Site.")
    if unset := [attribute for attribute in _REQUIRED if not getattr(site, attribute, None)]:
        raise BadInputError(f"{culprit} must set {', '.join(unset)}.")
    if site.name != name:
        raise BadInputError(f"{culprit} calls itself {site.name!r}; give its entry point the same name.")
    return site


def _entry_point(name: str) -> EntryPoint | None:
    """None for an address. A plug-in beats a built-in site of its name, so that users can mend a parser."""
    for entry in entry_points(group=GROUP, name=name):
        return entry
    if name in _BUILT_IN:
        return EntryPoint(name, _BUILT_IN[name], GROUP)
    if "." in name or ":" in name:
        return None
    raise NotFoundError(
        f"There is no site {name!r} to crawl. Choose from: {', '.join(site_names())}. "
        "For any other site, give its address, like https://www.example.com."
    )
