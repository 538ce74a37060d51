"""From a file or frame to screened columns and their moments, and back to a file."""
