"""``cortally init``: looks at a folder of recordings, and drafts a task file for them."""
