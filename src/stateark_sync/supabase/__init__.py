"""A mirror in Supabase, compatible with the one that the TypeScript StateArk kept."""
