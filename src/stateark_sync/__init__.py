"""Mirror backends for a folder, S3-compatible storage and Supabase, and the `sync` commands."""
