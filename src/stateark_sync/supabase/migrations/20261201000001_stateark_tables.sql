-- The three tables and the bucket, as the TypeScript StateArk has them. Safe to run again.

create table if not exists public.stateark_projects (
  id uuid primary key default gen_random_uuid(),
  owner_id uuid not null,
  slug text not null,
  name text not null,
  description text,
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now(),
  unique (owner_id, slug)
);

create table if not exists public.stateark_savepoints (
  id uuid primary key default gen_random_uuid(),
  owner_id uuid not null,
  project_id uuid not null references public.stateark_projects (id) on delete cascade,
  version_major integer not null,
  version_minor integer not null,
  version_label text generated always as ('v' || version_major::text || '.' || version_minor::text) stored,
  title text,
  checkpoint_type text not null default 'minor',
  state jsonb not null,
  rendered_markdown text not null,
  source_platform text,
  created_at timestamptz not null default now(),
  unique (project_id, version_major, version_minor)
);

create table if not exists public.stateark_artifacts (
  id uuid primary key default gen_random_uuid(),
  owner_id uuid not null,
  project_id uuid not null references public.stateark_projects (id) on delete cascade,
  savepoint_id uuid not null references public.stateark_savepoints (id) on delete cascade,
  name text not null,
  kind text not null default 'other',
  mime_type text,
  storage_path text,
  text_content text,
  size_bytes bigint,
  sha256 text,
  status text not null default 'stored',
  note text,
  created_at timestamptz not null default now(),
  unique (savepoint_id, name)
);

insert into storage.buckets (id, name, public)
values ('stateark-artifacts', 'stateark-artifacts', false)
on conflict (id) do nothing;
