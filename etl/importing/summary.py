"""What an import found and what it changed."""

from dataclasses import dataclass, field

from foodchi.wording import counted


@dataclass
class ImportSummary:
    site: str
    dry_run: bool = False
    columns: dict[str, dict[str, str]] = field(default_factory=dict)
    """For "stars" and "recipes", the column that took each role."""
    unused_columns: dict[str, list[str]] = field(default_factory=dict)

    # What the sources held, whether or not the database had it already.
    rows: int = 0
    stars: int = 0
    users: int = 0
    recipes: int = 0
    likes: int = 0
    dislikes: int = 0
    removals: int = 0
    described_recipes: int = 0
    ratings: str | None = None
    top_rating: float | None = None

    # The rows that were left out.
    ignored_rows: int = 0
    repeated_rows: int = 0
    outdated_rows: int = 0
    forgotten_rows: int = 0
    bad_rows: int = 0
    rejects: list[str] = field(default_factory=list)

    # What changed in the database.
    added_stars: int = 0
    changed_stars: int = 0
    removed_stars: int = 0
    new_users: int = 0
    new_recipes: int = 0
    changed_recipes: int = 0
    withdrawn_recipes: int = 0
    restored_recipes: int = 0

    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [self.headline()]
        for holding, columns in self.columns.items():
            used = ", ".join(f"{role}={name}" for role, name in columns.items())
            unused = self.unused_columns[holding]
            more = f" and {len(unused) - 30:,} more" if len(unused) > 30 else ""
            lines.append(f"Columns of {holding}: {used}. Unused: {', '.join(unused[:30]) or 'none'}{more}.")
        if "stars" in self.columns:
            found = (counted(self.likes, "like"), counted(self.dislikes, "dislike"))
            lines.append(f"Found {', '.join(found)} and {counted(self.removals, 'removal')}.")
        left_out = {
            "with neither a like nor a dislike": self.ignored_rows,
            "with a later row for the same star": self.repeated_rows,
            "older than the stored star": self.outdated_rows,
            "of forgotten users": self.forgotten_rows,
        }
        reasons = [f"{counted(count, 'row')} {why}" for why, count in left_out.items() if count]
        if reasons:
            lines.append(f"Left out {'; '.join(reasons)}.")
        return "\n".join([*lines, *self.notes, self.changes()])

    def headline(self) -> str:
        stars = f"{counted(self.stars, 'star')} by {counted(self.users, 'user')}"
        held = {
            f"{stars} on {counted(self.recipes, 'recipe')}": self.stars or self.removals,
            f"details of {counted(self.described_recipes, 'recipe')}": self.described_recipes,
        }
        what = ", and ".join(text for text, count in held.items() if count) or "no rows"
        headline = f"Site {self.site}: {'would import' if self.dry_run else 'imported'} {what}."
        if self.rejects:
            return f"{headline} Wrote {counted(self.bad_rows, 'bad row')} to {' and '.join(self.rejects)}."
        return f"{headline} Would skip {counted(self.bad_rows, 'bad row')}." if self.bad_rows else headline

    def changes(self) -> str:
        done = [
            (self.added_stars, "star", "added"),
            (self.changed_stars, "star", "changed"),
            (self.removed_stars, "star", "removed"),
            (self.new_users, "user", "added"),
            (self.new_recipes, "recipe", "added"),
            (self.changed_recipes, "recipe", "changed"),
            (self.withdrawn_recipes, "recipe", "withdrawn"),
            (self.restored_recipes, "recipe", "brought back"),
        ]
        listed = ", ".join(f"{counted(count, noun)} {verb}" for count, noun, verb in done if count) or "none"
        return (
            f"Dry run, so nothing was stored. Changes: {listed}." if self.dry_run else f"Changes: {listed}."
        )
