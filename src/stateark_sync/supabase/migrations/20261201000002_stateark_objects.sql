-- What a pull needs, and the access rules. Upgrades an existing mirror, keeps every row, and is safe to run again.

-- The mirror proper: exact bytes by key, inline when they are text of up to 2 MB and otherwise in the bucket.
create table if not exists public.stateark_objects (
  owner_id uuid not null,
  key text collate "C" not null,
  text_content text,
  storage_path text,
  created_at timestamptz not null default now(),
  primary key (owner_id, key)
);

alter table public.stateark_projects add column if not exists mirror_id text;
-- Null in the rows that the TypeScript StateArk wrote.
alter table public.stateark_savepoints add column if not exists mirror_id text;
alter table public.stateark_artifacts add column if not exists object_key text;

create unique index if not exists stateark_savepoints_mirror_id
  on public.stateark_savepoints (project_id, mirror_id);

-- A platform may now have any name.
do $$
declare
  rule record;
begin
  for rule in
    select conname from pg_constraint
    where conrelid = 'public.stateark_savepoints'::regclass
      and contype = 'c'
      and pg_get_constraintdef(oid) like '%source_platform%'
  loop
    execute format('alter table public.stateark_savepoints drop constraint %I', rule.conname);
  end loop;
end
$$;

-- Content is uploaded once. The database copies it into the row of each version that has the file.
create or replace function public.stateark_fill_artifact() returns trigger
language plpgsql set search_path = '' as $$
begin
  if new.object_key is not null then
    select o.text_content, o.storage_path into new.text_content, new.storage_path
    from public.stateark_objects o
    where o.owner_id = new.owner_id and o.key = new.object_key;
  end if;
  return new;
end
$$;

drop trigger if exists stateark_fill_artifact on public.stateark_artifacts;
create trigger stateark_fill_artifact before insert on public.stateark_artifacts
  for each row execute function public.stateark_fill_artifact();

-- Row security with no policy: only the secret key gets in.
alter table public.stateark_projects enable row level security;
alter table public.stateark_savepoints enable row level security;
alter table public.stateark_artifacts enable row level security;
alter table public.stateark_objects enable row level security;

-- New Supabase projects grant nothing by themselves, and old ones grant too much.
grant usage on schema public to service_role;
grant select, insert, update, delete
  on public.stateark_projects, public.stateark_savepoints, public.stateark_artifacts, public.stateark_objects
  to service_role;
revoke all
  on public.stateark_projects, public.stateark_savepoints, public.stateark_artifacts, public.stateark_objects
  from anon, authenticated;

notify pgrst, 'reload schema';
