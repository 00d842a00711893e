"""The one writer of users, recipes and stars. The crawler and the importer both go through `Writer`."""
