"""The wheel format: manifests, metadata, tags, fragments and the archive."""
