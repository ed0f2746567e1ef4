-- A team's database of format 3, with scripted replies: a run that passed, one whose worker was killed, and one in the
-- queue. Never change it.
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE TYPE public.procrastinate_job_event_type AS ENUM (
    'deferred',
    'started',
    'deferred_for_retry',
    'failed',
    'succeeded',
    'cancelled',
    'abort_requested',
    'aborted',
    'scheduled',
    'retried'
);
CREATE TYPE public.procrastinate_job_status AS ENUM (
    'todo',
    'doing',
    'succeeded',
    'failed',
    'cancelled',
    'aborting',
    'aborted'
);
CREATE TYPE public.procrastinate_job_to_defer_v1 AS (
	queue_name character varying,
	task_name character varying,
	priority integer,
	lock text,
	queueing_lock text,
	args jsonb,
	scheduled_at timestamp with time zone
);
CREATE FUNCTION public.procrastinate_cancel_job_v1(job_id bigint, abort boolean, delete_job boolean) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
BEGIN
    IF delete_job THEN
        DELETE FROM procrastinate_jobs
        WHERE id = job_id AND status = 'todo'
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        IF abort THEN
            UPDATE procrastinate_jobs
            SET abort_requested = true,
                status = CASE status
                    WHEN 'todo' THEN 'cancelled'::procrastinate_job_status ELSE status
                END
            WHERE id = job_id AND status IN ('todo', 'doing')
            RETURNING id INTO _job_id;
        ELSE
            UPDATE procrastinate_jobs
            SET status = 'cancelled'::procrastinate_job_status
            WHERE id = job_id AND status = 'todo'
            RETURNING id INTO _job_id;
        END IF;
    END IF;
    RETURN _job_id;
END;
$$;
CREATE FUNCTION public.procrastinate_defer_jobs_v1(jobs public.procrastinate_job_to_defer_v1[]) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
DECLARE
    job_ids bigint[];
BEGIN
    WITH inserted_jobs AS (
        INSERT INTO procrastinate_jobs (queue_name, task_name, priority, lock, queueing_lock, args, scheduled_at)
        SELECT (job).queue_name,
               (job).task_name,
               (job).priority,
               (job).lock,
               (job).queueing_lock,
               (job).args,
               (job).scheduled_at
        FROM unnest(jobs) AS job
        RETURNING id
    )
    SELECT array_agg(id) FROM inserted_jobs INTO job_ids;
    RETURN job_ids;
END;
$$;
CREATE FUNCTION public.procrastinate_defer_periodic_job_v2(_queue_name character varying, _lock character varying, _queueing_lock character varying, _task_name character varying, _priority integer, _periodic_id character varying, _defer_timestamp bigint, _args jsonb) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
	_job_id bigint;
	_defer_id bigint;
BEGIN
    INSERT
        INTO procrastinate_periodic_defers (task_name, periodic_id, defer_timestamp)
        VALUES (_task_name, _periodic_id, _defer_timestamp)
        ON CONFLICT DO NOTHING
        RETURNING id into _defer_id;
    IF _defer_id IS NULL THEN
        RETURN NULL;
    END IF;
    UPDATE procrastinate_periodic_defers
        SET job_id = (
            SELECT COALESCE((
                SELECT unnest(procrastinate_defer_jobs_v1(
                    ARRAY[
                        ROW(
                            _queue_name,
                            _task_name,
                            _priority,
                            _lock,
                            _queueing_lock,
                            _args,
                            NULL::timestamptz
                        )
                    ]::procrastinate_job_to_defer_v1[]
                ))
            ), NULL)
        )
        WHERE id = _defer_id
        RETURNING job_id INTO _job_id;
    DELETE
        FROM procrastinate_periodic_defers
        USING (
            SELECT id
            FROM procrastinate_periodic_defers
            WHERE procrastinate_periodic_defers.task_name = _task_name
            AND procrastinate_periodic_defers.periodic_id = _periodic_id
            AND procrastinate_periodic_defers.defer_timestamp < _defer_timestamp
            ORDER BY id
            FOR UPDATE
        ) to_delete
        WHERE procrastinate_periodic_defers.id = to_delete.id;
    RETURN _job_id;
END;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.procrastinate_jobs (
    id bigint NOT NULL,
    queue_name character varying(128) NOT NULL,
    task_name character varying(128) NOT NULL,
    priority integer DEFAULT 0 NOT NULL,
    lock text,
    queueing_lock text,
    args jsonb DEFAULT '{}'::jsonb NOT NULL,
    status public.procrastinate_job_status DEFAULT 'todo'::public.procrastinate_job_status NOT NULL,
    scheduled_at timestamp with time zone,
    attempts integer DEFAULT 0 NOT NULL,
    abort_requested boolean DEFAULT false NOT NULL,
    worker_id bigint,
    CONSTRAINT check_not_todo_abort_requested CHECK ((NOT ((status = 'todo'::public.procrastinate_job_status) AND (abort_requested = true))))
);
CREATE FUNCTION public.procrastinate_fetch_job_v2(target_queue_names character varying[], p_worker_id bigint) RETURNS public.procrastinate_jobs
    LANGUAGE plpgsql
    AS $$
DECLARE
	found_jobs procrastinate_jobs;
BEGIN
    WITH candidate AS (
        SELECT jobs.*
            FROM procrastinate_jobs AS jobs
            WHERE
                -- reject the job if its lock has earlier or higher priority jobs
                NOT EXISTS (
                    SELECT 1
                        FROM procrastinate_jobs AS other_jobs
                        WHERE
                            jobs.lock IS NOT NULL
                            AND other_jobs.lock = jobs.lock
                            AND (
                                -- job with same lock is already running
                                other_jobs.status = 'doing'
                                OR
                                -- job with same lock is waiting and has higher priority (or same priority but was queued first)
                                (
                                    other_jobs.status = 'todo'
                                    AND (
                                        other_jobs.priority > jobs.priority
                                        OR (
                                        other_jobs.priority = jobs.priority
                                        AND other_jobs.id < jobs.id
                                        )
                                    )
                                )
                            )
                )
                AND jobs.status = 'todo'
                AND (target_queue_names IS NULL OR jobs.queue_name = ANY( target_queue_names ))
                AND (jobs.scheduled_at IS NULL OR jobs.scheduled_at <= now())
            ORDER BY jobs.priority DESC, jobs.id ASC LIMIT 1
            FOR UPDATE OF jobs SKIP LOCKED
    )
    UPDATE procrastinate_jobs
        SET status = 'doing', worker_id = p_worker_id
        FROM candidate
        WHERE procrastinate_jobs.id = candidate.id
        RETURNING procrastinate_jobs.* INTO found_jobs;
 RETURN found_jobs;
END;
$$;
CREATE FUNCTION public.procrastinate_finish_job_v1(job_id bigint, end_status public.procrastinate_job_status, delete_job boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
BEGIN
    IF end_status NOT IN ('succeeded', 'failed', 'aborted') THEN
        RAISE 'End status should be either "succeeded", "failed" or "aborted" (job id: %)', job_id;
    END IF;
    IF delete_job THEN
        DELETE FROM procrastinate_jobs
        WHERE id = job_id AND status IN ('todo', 'doing')
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = end_status,
            abort_requested = false,
            attempts = CASE status
                WHEN 'doing' THEN attempts + 1 ELSE attempts
            END
        WHERE id = job_id AND status IN ('todo', 'doing')
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or not in "doing" or "todo" status (job id: %)', job_id;
    END IF;
END;
$$;
CREATE FUNCTION public.procrastinate_notify_queue_abort_job_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    payload TEXT;
BEGIN
    SELECT json_build_object('type', 'abort_job_requested', 'job_id', NEW.id)::text INTO payload;
	PERFORM pg_notify('procrastinate_queue_v1#' || NEW.queue_name, payload);
	PERFORM pg_notify('procrastinate_any_queue_v1', payload);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_notify_queue_job_inserted_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    payload TEXT;
BEGIN
    SELECT json_build_object('type', 'job_inserted', 'job_id', NEW.id)::text INTO payload;
	PERFORM pg_notify('procrastinate_queue_v1#' || NEW.queue_name, payload);
	PERFORM pg_notify('procrastinate_any_queue_v1', payload);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_prune_stalled_workers_v1(seconds_since_heartbeat double precision) RETURNS TABLE(worker_id bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN QUERY
    DELETE FROM procrastinate_workers
    WHERE last_heartbeat < NOW() - (seconds_since_heartbeat || 'SECOND')::INTERVAL
    RETURNING procrastinate_workers.id;
END;
$$;
CREATE FUNCTION public.procrastinate_register_worker_v1() RETURNS TABLE(worker_id bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN QUERY
    INSERT INTO procrastinate_workers DEFAULT VALUES
    RETURNING procrastinate_workers.id;
END;
$$;
CREATE FUNCTION public.procrastinate_retry_job_v1(job_id bigint, retry_at timestamp with time zone, new_priority integer, new_queue_name character varying, new_lock character varying) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
    _abort_requested boolean;
BEGIN
    SELECT abort_requested FROM procrastinate_jobs
    WHERE id = job_id AND status = 'doing'
    FOR UPDATE
    INTO _abort_requested;
    IF _abort_requested THEN
        UPDATE procrastinate_jobs
        SET status = 'failed'::procrastinate_job_status
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = 'todo'::procrastinate_job_status,
            attempts = attempts + 1,
            scheduled_at = retry_at,
            priority = COALESCE(new_priority, priority),
            queue_name = COALESCE(new_queue_name, queue_name),
            lock = COALESCE(new_lock, lock)
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or not in "doing" status (job id: %)', job_id;
    END IF;
END;
$$;
CREATE FUNCTION public.procrastinate_retry_job_v2(job_id bigint, retry_at timestamp with time zone, new_priority integer, new_queue_name character varying, new_lock character varying) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
    _abort_requested boolean;
    _current_status procrastinate_job_status;
BEGIN
    SELECT status, abort_requested FROM procrastinate_jobs
    WHERE id = job_id AND status IN ('doing', 'failed')
    FOR UPDATE
    INTO _current_status, _abort_requested;
    IF _current_status = 'doing' AND _abort_requested THEN
        UPDATE procrastinate_jobs
        SET status = 'failed'::procrastinate_job_status
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = 'todo'::procrastinate_job_status,
            attempts = attempts + 1,
            scheduled_at = retry_at,
            priority = COALESCE(new_priority, priority),
            queue_name = COALESCE(new_queue_name, queue_name),
            lock = COALESCE(new_lock, lock)
        WHERE id = job_id AND status IN ('doing', 'failed')
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or has an invalid status to retry (job id: %)', job_id;
    END IF;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_abort_requested_events_procedure_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type)
        VALUES (NEW.id, 'abort_requested'::procrastinate_job_event_type);
    RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_function_scheduled_events_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type, at)
        VALUES (NEW.id, 'scheduled'::procrastinate_job_event_type, NEW.scheduled_at);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_function_status_events_insert_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type)
        VALUES (NEW.id, 'deferred'::procrastinate_job_event_type);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_function_status_events_update_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    WITH t AS (
        SELECT CASE
            WHEN OLD.status = 'todo'::procrastinate_job_status
                AND NEW.status = 'doing'::procrastinate_job_status
                THEN 'started'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'todo'::procrastinate_job_status
                THEN 'deferred_for_retry'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'failed'::procrastinate_job_status
                THEN 'failed'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'succeeded'::procrastinate_job_status
                THEN 'succeeded'::procrastinate_job_event_type
            WHEN OLD.status = 'todo'::procrastinate_job_status
                AND (
                    NEW.status = 'cancelled'::procrastinate_job_status
                    OR NEW.status = 'failed'::procrastinate_job_status
                    OR NEW.status = 'succeeded'::procrastinate_job_status
                )
                THEN 'cancelled'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'aborted'::procrastinate_job_status
                THEN 'aborted'::procrastinate_job_event_type
            WHEN OLD.status = 'failed'::procrastinate_job_status
                AND NEW.status = 'todo'::procrastinate_job_status
                THEN 'retried'::procrastinate_job_event_type
            ELSE NULL
        END as event_type
    )
    INSERT INTO procrastinate_events(job_id, type)
        SELECT NEW.id, t.event_type
        FROM t
        WHERE t.event_type IS NOT NULL;
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_unlink_periodic_defers_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE procrastinate_periodic_defers
    SET job_id = NULL
    WHERE job_id = OLD.id;
    RETURN OLD;
END;
$$;
CREATE FUNCTION public.procrastinate_unregister_worker_v1(worker_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    DELETE FROM procrastinate_workers
    WHERE id = worker_id;
END;
$$;
CREATE FUNCTION public.procrastinate_update_heartbeat_v1(worker_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE procrastinate_workers
    SET last_heartbeat = NOW()
    WHERE id = worker_id;
END;
$$;
CREATE TABLE public.attached (
    run_id text NOT NULL,
    digest text NOT NULL
);
CREATE TABLE public.attachments (
    digest text NOT NULL,
    content bytea NOT NULL,
    saved double precision NOT NULL
);
CREATE TABLE public.checkpoint_blobs (
    thread_id text NOT NULL,
    checkpoint_ns text DEFAULT ''::text NOT NULL,
    channel text NOT NULL,
    version text NOT NULL,
    type text NOT NULL,
    blob bytea
);
CREATE TABLE public.checkpoint_migrations (
    v integer NOT NULL
);
CREATE TABLE public.checkpoint_writes (
    thread_id text NOT NULL,
    checkpoint_ns text DEFAULT ''::text NOT NULL,
    checkpoint_id text NOT NULL,
    task_id text NOT NULL,
    idx integer NOT NULL,
    channel text NOT NULL,
    type text,
    blob bytea NOT NULL,
    task_path text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.checkpoints (
    thread_id text NOT NULL,
    checkpoint_ns text DEFAULT ''::text NOT NULL,
    checkpoint_id text NOT NULL,
    parent_checkpoint_id text,
    type text,
    checkpoint jsonb NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL
);
CREATE TABLE public.codefix_format (
    version integer,
    queue_version text
);
CREATE TABLE public.events (
    number bigint NOT NULL,
    run_id text NOT NULL,
    event text NOT NULL
);
ALTER TABLE public.events ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.events_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.kept (
    run_id text NOT NULL,
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.logs (
    number bigint NOT NULL,
    run_id text NOT NULL,
    attempt integer NOT NULL,
    zipped bytea NOT NULL
);
ALTER TABLE public.logs ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.logs_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.pauses (
    model text NOT NULL,
    until timestamp with time zone NOT NULL
);
CREATE TABLE public.people (
    name text NOT NULL,
    token_digest text NOT NULL,
    max_queued bigint,
    daily_tokens bigint
);
CREATE TABLE public.procrastinate_events (
    id bigint NOT NULL,
    job_id bigint NOT NULL,
    type public.procrastinate_job_event_type,
    at timestamp with time zone DEFAULT now()
);
CREATE SEQUENCE public.procrastinate_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.procrastinate_events_id_seq OWNED BY public.procrastinate_events.id;
CREATE SEQUENCE public.procrastinate_jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.procrastinate_jobs_id_seq OWNED BY public.procrastinate_jobs.id;
CREATE TABLE public.procrastinate_periodic_defers (
    id bigint NOT NULL,
    task_name character varying(128) NOT NULL,
    defer_timestamp bigint,
    job_id bigint,
    periodic_id character varying(128) DEFAULT ''::character varying NOT NULL
);
CREATE SEQUENCE public.procrastinate_periodic_defers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.procrastinate_periodic_defers_id_seq OWNED BY public.procrastinate_periodic_defers.id;
CREATE TABLE public.procrastinate_workers (
    id bigint NOT NULL,
    last_heartbeat timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.procrastinate_workers ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.procrastinate_workers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.replies (
    run_id text NOT NULL,
    key text NOT NULL,
    reply text NOT NULL
);
CREATE TABLE public.runs (
    id text NOT NULL,
    created double precision NOT NULL,
    job text NOT NULL,
    state text NOT NULL,
    result text,
    seconds double precision DEFAULT 0 NOT NULL,
    cancel_requested integer DEFAULT 0 NOT NULL,
    reviewed_tests text,
    owner text NOT NULL,
    status text,
    lease text,
    writes bigint DEFAULT 0 NOT NULL,
    ticket bigint,
    round integer DEFAULT 0 NOT NULL,
    deaths integer DEFAULT 0 NOT NULL
);
CREATE TABLE public.session_replies (
    session_id text NOT NULL,
    key text NOT NULL,
    reply text NOT NULL
);
CREATE TABLE public.sessions (
    id text NOT NULL,
    owner text NOT NULL,
    used timestamp with time zone DEFAULT now() NOT NULL,
    followed boolean DEFAULT false NOT NULL
);
CREATE TABLE public.spending (
    owner text NOT NULL,
    day date NOT NULL,
    calls bigint NOT NULL,
    tokens bigint NOT NULL
);
CREATE TABLE public.written_files (
    path text NOT NULL,
    digest text NOT NULL
);
ALTER TABLE ONLY public.procrastinate_events ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_events_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_jobs ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_jobs_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_periodic_defers ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_periodic_defers_id_seq'::regclass);
INSERT INTO public.attached VALUES ('passed', '5be08c9684a1d25efcee09318204824278b08bbfb4aef973ffefd0b9d7478313');
INSERT INTO public.attached VALUES ('orphan', '5be08c9684a1d25efcee09318204824278b08bbfb4aef973ffefd0b9d7478313');
INSERT INTO public.attached VALUES ('waiting', '5be08c9684a1d25efcee09318204824278b08bbfb4aef973ffefd0b9d7478313');
INSERT INTO public.attachments VALUES ('5be08c9684a1d25efcee09318204824278b08bbfb4aef973ffefd0b9d7478313', '\x612c620a', 1798209380.7428179);
INSERT INTO public.checkpoint_blobs VALUES ('orphan', '', '__start__', '00000000000000000000000000000001.0.04801296660848997', 'msgpack', '\x8aa5737465707300a56e616d657390aa746573745f66696c657380a8726576696577656490a8766f756368696e6790a563616c6c7390a670726f62657390a8617474656d70747390a668616c746564a0a865766964656e6365c0');
INSERT INTO public.checkpoint_blobs VALUES ('orphan', '', 'names', '00000000000000000000000000000002.0.5717753210899638', 'msgpack', '\x90');
INSERT INTO public.checkpoint_blobs VALUES ('orphan', '', 'test_files', '00000000000000000000000000000002.0.5717753210899638', 'msgpack', '\x80');
INSERT INTO public.checkpoint_blobs VALUES ('orphan', '', 'reviewed', '00000000000000000000000000000002.0.5717753210899638', 'msgpack', '\x90');
INSERT INTO public.checkpoint_blobs VALUES ('orphan', '', 'vouching', '00000000000000000000000000000002.0.5717753210899638', 'msgpack', '\x90');
INSERT INTO public.checkpoint_blobs VALUES ('orphan', '', 'calls', '00000000000000000000000000000002.0.5717753210899638', 'msgpack', '\x90');
INSERT INTO public.checkpoint_blobs VALUES ('orphan', '', 'probes', '00000000000000000000000000000002.0.5717753210899638', 'msgpack', '\x90');
INSERT INTO public.checkpoint_blobs VALUES ('orphan', '', 'attempts', '00000000000000000000000000000002.0.5717753210899638', 'msgpack', '\x90');
INSERT INTO public.checkpoint_blobs VALUES ('orphan', '', 'halted', '00000000000000000000000000000002.0.5717753210899638', 'msgpack', '\xa0');
INSERT INTO public.checkpoint_blobs VALUES ('orphan', '', 'names', '00000000000000000000000000000003.0.594695877704753', 'msgpack', '\x91a3616464');
INSERT INTO public.checkpoint_blobs VALUES ('orphan', '', 'test_files', '00000000000000000000000000000003.0.594695877704753', 'msgpack', '\x81b0746573745f736f6c7574696f6e2e7079d99966726f6d20736f6c7574696f6e20696d706f7274206164640a0a0a64656620746573745f3128293a0a202020206173736572742061646428322c203329203d3d20350a0a0a64656620746573745f3228293a0a2020202061737365727420616464282d342c203129203d3d202d330a0a0a64656620746573745f3328293a0a202020206173736572742061646428372c203029203d3d20370a');
INSERT INTO public.checkpoint_blobs VALUES ('orphan', '', 'vouching', '00000000000000000000000000000003.0.594695877704753', 'msgpack', '\x93b8746573745f736f6c7574696f6e2e70793a3a746573745f31b8746573745f736f6c7574696f6e2e70793a3a746573745f32b8746573745f736f6c7574696f6e2e70793a3a746573745f33');
INSERT INTO public.checkpoint_blobs VALUES ('orphan', '', 'calls', '00000000000000000000000000000003.0.594695877704753', 'msgpack', '\x93a961646428322c203329aa616464282d342c203129a961646428372c203029');
INSERT INTO public.checkpoint_blobs VALUES ('orphan', '', 'probes', '00000000000000000000000000000003.0.594695877704753', 'msgpack', '\xdc0022a961646428322c203129a961646428372c203329aa616464282d342c203329a961646428342c203329a961646428352c203129aa616464282d332c203029a961646428312c203229aa616464282d322c203029aa616464282d342c203229aa616464282d342c203029a961646428372c203129aa616464282d312c203129a961646428352c203029aa616464282d322c203129a961646428342c203029aa616464282d332c203129a961646428332c203129a961646428362c203029a961646428372c203229a961646428312c203329aa616464282d322c203329aa616464282d332c203329a961646428322c203029a961646428332c203029a961646428332c203229a961646428312c203029a961646428342c203129aa616464282d332c203229a961646428362c203329aa616464282d312c203329a961646428342c203229a961646428352c203229a961646428352c203329aa616464282d322c203229');
INSERT INTO public.checkpoint_blobs VALUES ('orphan', '', 'halted', '00000000000000000000000000000003.0.594695877704753', 'msgpack', '\xa0');
INSERT INTO public.checkpoint_migrations VALUES (0);
INSERT INTO public.checkpoint_migrations VALUES (1);
INSERT INTO public.checkpoint_migrations VALUES (2);
INSERT INTO public.checkpoint_migrations VALUES (3);
INSERT INTO public.checkpoint_migrations VALUES (4);
INSERT INTO public.checkpoint_migrations VALUES (5);
INSERT INTO public.checkpoint_migrations VALUES (6);
INSERT INTO public.checkpoint_migrations VALUES (7);
INSERT INTO public.checkpoint_migrations VALUES (8);
INSERT INTO public.checkpoint_migrations VALUES (9);
INSERT INTO public.checkpoint_writes VALUES ('orphan', '', '1f20070a-0e26-6348-bfff-a1d7e746a0d9', '711cdf1c-5183-0fca-870a-9dad5abca55a', 0, 'steps', 'msgpack', '\x00', '~__pregel_pull, __start__');
INSERT INTO public.checkpoint_writes VALUES ('orphan', '', '1f20070a-0e26-6348-bfff-a1d7e746a0d9', '711cdf1c-5183-0fca-870a-9dad5abca55a', 1, 'names', 'msgpack', '\x90', '~__pregel_pull, __start__');
INSERT INTO public.checkpoint_writes VALUES ('orphan', '', '1f20070a-0e26-6348-bfff-a1d7e746a0d9', '711cdf1c-5183-0fca-870a-9dad5abca55a', 2, 'test_files', 'msgpack', '\x80', '~__pregel_pull, __start__');
INSERT INTO public.checkpoint_writes VALUES ('orphan', '', '1f20070a-0e26-6348-bfff-a1d7e746a0d9', '711cdf1c-5183-0fca-870a-9dad5abca55a', 3, 'reviewed', 'msgpack', '\x90', '~__pregel_pull, __start__');
INSERT INTO public.checkpoint_writes VALUES ('orphan', '', '1f20070a-0e26-6348-bfff-a1d7e746a0d9', '711cdf1c-5183-0fca-870a-9dad5abca55a', 4, 'vouching', 'msgpack', '\x90', '~__pregel_pull, __start__');
INSERT INTO public.checkpoint_writes VALUES ('orphan', '', '1f20070a-0e26-6348-bfff-a1d7e746a0d9', '711cdf1c-5183-0fca-870a-9dad5abca55a', 5, 'calls', 'msgpack', '\x90', '~__pregel_pull, __start__');
INSERT INTO public.checkpoint_writes VALUES ('orphan', '', '1f20070a-0e26-6348-bfff-a1d7e746a0d9', '711cdf1c-5183-0fca-870a-9dad5abca55a', 6, 'probes', 'msgpack', '\x90', '~__pregel_pull, __start__');
INSERT INTO public.checkpoint_writes VALUES ('orphan', '', '1f20070a-0e26-6348-bfff-a1d7e746a0d9', '711cdf1c-5183-0fca-870a-9dad5abca55a', 7, 'attempts', 'msgpack', '\x90', '~__pregel_pull, __start__');
INSERT INTO public.checkpoint_writes VALUES ('orphan', '', '1f20070a-0e26-6348-bfff-a1d7e746a0d9', '711cdf1c-5183-0fca-870a-9dad5abca55a', 8, 'halted', 'msgpack', '\xa0', '~__pregel_pull, __start__');
INSERT INTO public.checkpoint_writes VALUES ('orphan', '', '1f20070a-0e26-6348-bfff-a1d7e746a0d9', '711cdf1c-5183-0fca-870a-9dad5abca55a', 9, 'evidence', 'null', '\x', '~__pregel_pull, __start__');
INSERT INTO public.checkpoint_writes VALUES ('orphan', '', '1f20070a-0e26-6348-bfff-a1d7e746a0d9', '711cdf1c-5183-0fca-870a-9dad5abca55a', 10, 'branch:to:generate_tests', 'null', '\x', '~__pregel_pull, __start__');
INSERT INTO public.checkpoint_writes VALUES ('orphan', '', '1f20070a-0e30-66e2-8000-7ef72a16a993', 'a7fa69bc-87fa-6e26-a5a2-4e3ef1c728b6', 0, 'test_files', 'msgpack', '\x81b0746573745f736f6c7574696f6e2e7079d99966726f6d20736f6c7574696f6e20696d706f7274206164640a0a0a64656620746573745f3128293a0a202020206173736572742061646428322c203329203d3d20350a0a0a64656620746573745f3228293a0a2020202061737365727420616464282d342c203129203d3d202d330a0a0a64656620746573745f3328293a0a202020206173736572742061646428372c203029203d3d20370a', '~__pregel_pull, generate_tests');
INSERT INTO public.checkpoint_writes VALUES ('orphan', '', '1f20070a-0e30-66e2-8000-7ef72a16a993', 'a7fa69bc-87fa-6e26-a5a2-4e3ef1c728b6', 1, 'names', 'msgpack', '\x91a3616464', '~__pregel_pull, generate_tests');
INSERT INTO public.checkpoint_writes VALUES ('orphan', '', '1f20070a-0e30-66e2-8000-7ef72a16a993', 'a7fa69bc-87fa-6e26-a5a2-4e3ef1c728b6', 2, 'vouching', 'msgpack', '\x93b8746573745f736f6c7574696f6e2e70793a3a746573745f31b8746573745f736f6c7574696f6e2e70793a3a746573745f32b8746573745f736f6c7574696f6e2e70793a3a746573745f33', '~__pregel_pull, generate_tests');
INSERT INTO public.checkpoint_writes VALUES ('orphan', '', '1f20070a-0e30-66e2-8000-7ef72a16a993', 'a7fa69bc-87fa-6e26-a5a2-4e3ef1c728b6', 3, 'calls', 'msgpack', '\x93a961646428322c203329aa616464282d342c203129a961646428372c203029', '~__pregel_pull, generate_tests');
INSERT INTO public.checkpoint_writes VALUES ('orphan', '', '1f20070a-0e30-66e2-8000-7ef72a16a993', 'a7fa69bc-87fa-6e26-a5a2-4e3ef1c728b6', 4, 'probes', 'msgpack', '\xdc0022a961646428322c203129a961646428372c203329aa616464282d342c203329a961646428342c203329a961646428352c203129aa616464282d332c203029a961646428312c203229aa616464282d322c203029aa616464282d342c203229aa616464282d342c203029a961646428372c203129aa616464282d312c203129a961646428352c203029aa616464282d322c203129a961646428342c203029aa616464282d332c203129a961646428332c203129a961646428362c203029a961646428372c203229a961646428312c203329aa616464282d322c203329aa616464282d332c203329a961646428322c203029a961646428332c203029a961646428332c203229a961646428312c203029a961646428342c203129aa616464282d332c203229a961646428362c203329aa616464282d312c203329a961646428342c203229a961646428352c203229a961646428352c203329aa616464282d322c203229', '~__pregel_pull, generate_tests');
INSERT INTO public.checkpoint_writes VALUES ('orphan', '', '1f20070a-0e30-66e2-8000-7ef72a16a993', 'a7fa69bc-87fa-6e26-a5a2-4e3ef1c728b6', 5, 'halted', 'msgpack', '\xa0', '~__pregel_pull, generate_tests');
INSERT INTO public.checkpoint_writes VALUES ('orphan', '', '1f20070a-0e30-66e2-8000-7ef72a16a993', 'a7fa69bc-87fa-6e26-a5a2-4e3ef1c728b6', 6, 'steps', 'msgpack', '\x01', '~__pregel_pull, generate_tests');
INSERT INTO public.checkpoint_writes VALUES ('orphan', '', '1f20070a-0e30-66e2-8000-7ef72a16a993', 'a7fa69bc-87fa-6e26-a5a2-4e3ef1c728b6', 7, 'branch:to:generate_code', 'null', '\x', '~__pregel_pull, generate_tests');
INSERT INTO public.checkpoints VALUES ('orphan', '', '1f20070a-0e26-6348-bfff-a1d7e746a0d9', NULL, NULL, '{"v": 4, "id": "1f20070a-0e26-6348-bfff-a1d7e746a0d9", "ts": "2026-12-25T14:36:53.743481+00:00", "versions_seen": {"__input__": {}}, "channel_values": {}, "channel_versions": {"__start__": "00000000000000000000000000000001.0.04801296660848997"}, "updated_channels": ["__start__"]}', '{"step": -1, "source": "input", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('orphan', '', '1f20070a-0e30-66e2-8000-7ef72a16a993', '1f20070a-0e26-6348-bfff-a1d7e746a0d9', NULL, '{"v": 4, "id": "1f20070a-0e30-66e2-8000-7ef72a16a993", "ts": "2026-12-25T14:36:53.747667+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.04801296660848997"}}, "channel_values": {"steps": 0, "evidence": null, "branch:to:generate_tests": null}, "channel_versions": {"calls": "00000000000000000000000000000002.0.5717753210899638", "names": "00000000000000000000000000000002.0.5717753210899638", "steps": "00000000000000000000000000000002.0.5717753210899638", "halted": "00000000000000000000000000000002.0.5717753210899638", "probes": "00000000000000000000000000000002.0.5717753210899638", "attempts": "00000000000000000000000000000002.0.5717753210899638", "evidence": "00000000000000000000000000000002.0.5717753210899638", "reviewed": "00000000000000000000000000000002.0.5717753210899638", "vouching": "00000000000000000000000000000002.0.5717753210899638", "__start__": "00000000000000000000000000000002.0.5717753210899638", "test_files": "00000000000000000000000000000002.0.5717753210899638", "branch:to:generate_tests": "00000000000000000000000000000002.0.5717753210899638"}, "updated_channels": ["attempts", "branch:to:generate_tests", "calls", "evidence", "halted", "names", "probes", "reviewed", "steps", "test_files", "vouching"]}', '{"step": 0, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('orphan', '', '1f20070a-10c0-60fe-8001-ee25ee79c10b', '1f20070a-0e30-66e2-8000-7ef72a16a993', NULL, '{"v": 4, "id": "1f20070a-10c0-60fe-8001-ee25ee79c10b", "ts": "2026-12-25T14:36:54.016174+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.04801296660848997"}, "generate_tests": {"branch:to:generate_tests": "00000000000000000000000000000002.0.5717753210899638"}}, "channel_values": {"steps": 1, "evidence": null, "branch:to:generate_code": null}, "channel_versions": {"calls": "00000000000000000000000000000003.0.594695877704753", "names": "00000000000000000000000000000003.0.594695877704753", "steps": "00000000000000000000000000000003.0.594695877704753", "halted": "00000000000000000000000000000003.0.594695877704753", "probes": "00000000000000000000000000000003.0.594695877704753", "attempts": "00000000000000000000000000000002.0.5717753210899638", "evidence": "00000000000000000000000000000002.0.5717753210899638", "reviewed": "00000000000000000000000000000002.0.5717753210899638", "vouching": "00000000000000000000000000000003.0.594695877704753", "__start__": "00000000000000000000000000000002.0.5717753210899638", "test_files": "00000000000000000000000000000003.0.594695877704753", "branch:to:generate_code": "00000000000000000000000000000003.0.594695877704753", "branch:to:generate_tests": "00000000000000000000000000000003.0.594695877704753"}, "updated_channels": ["branch:to:generate_code", "calls", "halted", "names", "probes", "steps", "test_files", "vouching"]}', '{"step": 1, "source": "loop", "parents": {}}');
INSERT INTO public.codefix_format VALUES (3, '03.04.00_50_post_add_retry_failed_job_procedure.sql');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (1, 'passed', '{"kind":"model_ready","name":"openai:scripted","small":false}');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (2, 'passed', '{"kind":"sandbox_ready","isolation":"confined","advice":""}');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (3, 'passed', '{"kind":"node_started","node":"generate_tests"}');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (4, 'passed', '{"kind":"model_text","text":"```python\nfrom solution import add\n\ndef test_1():\n    assert add(2, 3) == 5\n\ndef test_2():\n    assert add(-4, 1) == -3\n\ndef test_3():\n    assert add(7, 0) == 7\n```","first":true}');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (5, 'passed', '{"kind":"tests_written","files":{"test_solution.py":"from solution import add\n\n\ndef test_1():\n    assert add(2, 3) == 5\n\n\ndef test_2():\n    assert add(-4, 1) == -3\n\n\ndef test_3():\n    assert add(7, 0) == 7\n"},"notes":[]}');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (6, 'passed', '{"kind":"node_started","node":"generate_code"}');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (7, 'passed', '{"kind":"model_text","text":"```python\ndef add(a, b):\n    return a + b\n```","first":true}');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (8, 'passed', '{"kind":"attempt_written","attempt":1,"purpose":"first_draft","code":"def add(a, b):\n    return a + b\n","repeat_of":null}');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (9, 'passed', '{"kind":"node_started","node":"execute_code"}');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (10, 'passed', '{"kind":"attempt_executed","attempt":1,"printed":"","error":""}');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (11, 'passed', '{"kind":"node_started","node":"run_tests"}');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (12, 'passed', '{"kind":"attempt_tested","attempt":1,"tests":[{"name":"test_1","origin":"generated","outcome":"passed","detail":""},{"name":"test_2","origin":"generated","outcome":"passed","detail":""},{"name":"test_3","origin":"generated","outcome":"passed","detail":""}],"printed":""}');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (13, 'passed', '{"kind":"node_started","node":"weigh_evidence"}');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (14, 'passed', '{"kind":"finished","result":{"id":"passed","status":"passed","reason":"Passed 3 generated tests, on weak evidence.","code":"def add(a, b):\n    return a + b\n","files":{"solution.py":"def add(a, b):\n    return a + b\n","test_solution.py":"from solution import add\n\n\ndef test_1():\n    assert add(2, 3) == 5\n\n\ndef test_2():\n    assert add(-4, 1) == -3\n\n\ndef test_3():\n    assert add(7, 0) == 7\n"},"diff":"","explanation":"","edited_tests":[],"tests":[{"name":"test_1","origin":"generated","outcome":"passed","detail":""},{"name":"test_2","origin":"generated","outcome":"passed","detail":""},{"name":"test_3","origin":"generated","outcome":"passed","detail":""}],"evidence":{"strength":"weak","coverage":1.0,"uncovered_lines":[],"mutants":0,"mutants_killed":0,"survivors":[],"agreed_inputs":0,"disagreements":[],"constraints":[],"weaknesses":["No second, independent solution passed the tests, so none confirms this one.","This was a quick run, so the tests were not tried against broken copies of the code."]},"attempts":1,"usage":{"calls":2,"input_tokens":170,"output_tokens":53,"cost_usd":null},"seconds":7.74,"isolation":"confined","model":"openai:scripted"}}');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (15, 'orphan', '{"kind":"model_ready","name":"openai:scripted","small":false}');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (16, 'orphan', '{"kind":"sandbox_ready","isolation":"confined","advice":""}');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (17, 'orphan', '{"kind":"node_started","node":"generate_tests"}');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (18, 'orphan', '{"kind":"model_text","text":"```python\nfrom solution import add\n\ndef test_1():\n    assert add(2, 3) == 5\n\ndef test_2():\n    assert add(-4, 1) == -3\n\ndef test_3():\n    assert add(7, 0) == 7\n```","first":true}');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (19, 'orphan', '{"kind":"tests_written","files":{"test_solution.py":"from solution import add\n\n\ndef test_1():\n    assert add(2, 3) == 5\n\n\ndef test_2():\n    assert add(-4, 1) == -3\n\n\ndef test_3():\n    assert add(7, 0) == 7\n"},"notes":[]}');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (20, 'orphan', '{"kind":"node_started","node":"generate_code"}');
INSERT INTO public.people VALUES ('ada', 'ce5bed57c7538e800dd379cb3c8d23b3312030628e9cf2a87efea92b53b04f24', NULL, 500000);
INSERT INTO public.procrastinate_events VALUES (2, 2, 'deferred', '2026-12-25 14:36:20.726444+00');
INSERT INTO public.procrastinate_events VALUES (3, 3, 'deferred', '2026-12-25 14:36:20.750788+00');
INSERT INTO public.procrastinate_events VALUES (5, 2, 'started', '2026-12-25 14:36:53.596933+00');
INSERT INTO public.procrastinate_jobs VALUES (3, 'codefix', 'execute_run', -2, NULL, NULL, '{"run_id": "waiting"}', 'todo', NULL, 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (2, 'codefix', 'execute_run', -1, NULL, NULL, '{"run_id": "orphan"}', 'doing', NULL, 0, false, 1);
INSERT INTO public.procrastinate_workers OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-25 14:36:53.402347+00');
INSERT INTO public.replies VALUES ('passed', '0.0.generate_tests', '{"text":"```python\nfrom solution import add\n\ndef test_1():\n    assert add(2, 3) == 5\n\ndef test_2():\n    assert add(-4, 1) == -3\n\ndef test_3():\n    assert add(7, 0) == 7\n```","finish":"stop","usage":{"calls":1,"input_tokens":100,"output_tokens":41,"cost_usd":null},"calls":[],"fault":"","minute_tokens":0}');
INSERT INTO public.replies VALUES ('passed', '1.0.generate_code', '{"text":"```python\ndef add(a, b):\n    return a + b\n```","finish":"stop","usage":{"calls":1,"input_tokens":70,"output_tokens":12,"cost_usd":null},"calls":[],"fault":"","minute_tokens":0}');
INSERT INTO public.replies VALUES ('orphan', '0.0.generate_tests', '{"text":"```python\nfrom solution import add\n\ndef test_1():\n    assert add(2, 3) == 5\n\ndef test_2():\n    assert add(-4, 1) == -3\n\ndef test_3():\n    assert add(7, 0) == 7\n```","finish":"stop","usage":{"calls":1,"input_tokens":100,"output_tokens":41,"cost_usd":null},"calls":[],"fault":"","minute_tokens":0}');
INSERT INTO public.runs VALUES ('waiting', 1798209380.754831, '{"task":"Write add(a, b), which adds two numbers.","language":"python","tests":"","model":"openai:scripted","max_attempts":5,"timeout":15.0,"token_budget":50000,"python":null,"attachments":{"rows.csv":"5be08c9684a1d25efcee09318204824278b08bbfb4aef973ffefd0b9d7478313"},"constraints":[],"quick":true,"follows":null,"job":"write","out":null,"review":false,"earlier_code":""}', 'queued', NULL, 0, 0, NULL, 'ada', NULL, NULL, 0, 3, 2, 0);
INSERT INTO public.runs VALUES ('passed', 1798209380.665639, '{"task":"Write add(a, b), which adds two numbers.","language":"python","tests":"","model":"openai:scripted","max_attempts":5,"timeout":15.0,"token_budget":50000,"python":null,"attachments":{"rows.csv":"5be08c9684a1d25efcee09318204824278b08bbfb4aef973ffefd0b9d7478313"},"constraints":[],"quick":true,"follows":null,"job":"write","out":null,"review":false,"earlier_code":""}', 'finished', '{"id":"passed","status":"passed","reason":"Passed 3 generated tests, on weak evidence.","code":"def add(a, b):\n    return a + b\n","files":{"solution.py":"def add(a, b):\n    return a + b\n","test_solution.py":"from solution import add\n\n\ndef test_1():\n    assert add(2, 3) == 5\n\n\ndef test_2():\n    assert add(-4, 1) == -3\n\n\ndef test_3():\n    assert add(7, 0) == 7\n"},"diff":"","explanation":"","edited_tests":[],"tests":[{"name":"test_1","origin":"generated","outcome":"passed","detail":""},{"name":"test_2","origin":"generated","outcome":"passed","detail":""},{"name":"test_3","origin":"generated","outcome":"passed","detail":""}],"evidence":{"strength":"weak","coverage":1.0,"uncovered_lines":[],"mutants":0,"mutants_killed":0,"survivors":[],"agreed_inputs":0,"disagreements":[],"constraints":[],"weaknesses":["No second, independent solution passed the tests, so none confirms this one.","This was a quick run, so the tests were not tried against broken copies of the code."]},"attempts":1,"usage":{"calls":2,"input_tokens":170,"output_tokens":53,"cost_usd":null},"seconds":7.74,"isolation":"confined","model":"openai:scripted"}', 7.745520394999858, 0, NULL, 'ada', 'passed', '6d7a30ec85c9608661ebbb88a0a0a24abee767607b610936f4e370e2051ee772', 28, 1, 0, 0);
INSERT INTO public.runs VALUES ('orphan', 1798209380.7265828, '{"task":"Write add(a, b), which adds two numbers.","language":"python","tests":"","model":"openai:scripted","max_attempts":5,"timeout":15.0,"token_budget":50000,"python":null,"attachments":{"rows.csv":"5be08c9684a1d25efcee09318204824278b08bbfb4aef973ffefd0b9d7478313"},"constraints":[],"quick":true,"follows":null,"job":"write","out":null,"review":false,"earlier_code":""}', 'running', NULL, 0.39611406599988186, 0, NULL, 'ada', NULL, 'ea2e8765bd79ac445b1181edf81344a554393a38fb112c2aa5fea531e2a0401e', 11, 2, 1, 0);
INSERT INTO public.spending VALUES ('ada', '2026-12-25', 3, 364);
SELECT pg_catalog.setval('public.events_number_seq', 20, true);
SELECT pg_catalog.setval('public.logs_number_seq', 1, false);
SELECT pg_catalog.setval('public.procrastinate_events_id_seq', 5, true);
SELECT pg_catalog.setval('public.procrastinate_jobs_id_seq', 3, true);
SELECT pg_catalog.setval('public.procrastinate_periodic_defers_id_seq', 1, false);
SELECT pg_catalog.setval('public.procrastinate_workers_id_seq', 1, true);
ALTER TABLE ONLY public.attached
    ADD CONSTRAINT attached_pkey PRIMARY KEY (run_id, digest);
ALTER TABLE ONLY public.attachments
    ADD CONSTRAINT attachments_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.checkpoint_blobs
    ADD CONSTRAINT checkpoint_blobs_pkey PRIMARY KEY (thread_id, checkpoint_ns, channel, version);
ALTER TABLE ONLY public.checkpoint_migrations
    ADD CONSTRAINT checkpoint_migrations_pkey PRIMARY KEY (v);
ALTER TABLE ONLY public.checkpoint_writes
    ADD CONSTRAINT checkpoint_writes_pkey PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id, task_id, idx);
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_pkey PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (run_id, number);
ALTER TABLE ONLY public.kept
    ADD CONSTRAINT kept_pkey PRIMARY KEY (run_id, name);
ALTER TABLE ONLY public.logs
    ADD CONSTRAINT logs_pkey PRIMARY KEY (run_id, number);
ALTER TABLE ONLY public.pauses
    ADD CONSTRAINT pauses_pkey PRIMARY KEY (model);
ALTER TABLE ONLY public.people
    ADD CONSTRAINT people_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.people
    ADD CONSTRAINT people_token_digest_key UNIQUE (token_digest);
ALTER TABLE ONLY public.procrastinate_events
    ADD CONSTRAINT procrastinate_events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_jobs
    ADD CONSTRAINT procrastinate_jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_unique UNIQUE (task_name, periodic_id, defer_timestamp);
ALTER TABLE ONLY public.procrastinate_workers
    ADD CONSTRAINT procrastinate_workers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.replies
    ADD CONSTRAINT replies_pkey PRIMARY KEY (run_id, key);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.session_replies
    ADD CONSTRAINT session_replies_pkey PRIMARY KEY (session_id, key);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.spending
    ADD CONSTRAINT spending_pkey PRIMARY KEY (owner, day);
ALTER TABLE ONLY public.written_files
    ADD CONSTRAINT written_files_pkey PRIMARY KEY (path);
CREATE INDEX attached_by_digest ON public.attached USING btree (digest);
CREATE INDEX checkpoint_blobs_thread_id_idx ON public.checkpoint_blobs USING btree (thread_id);
CREATE INDEX checkpoint_writes_thread_id_idx ON public.checkpoint_writes USING btree (thread_id);
CREATE INDEX checkpoints_by_prefix ON public.checkpoints USING btree (thread_id COLLATE "C");
CREATE INDEX checkpoints_thread_id_idx ON public.checkpoints USING btree (thread_id);
CREATE INDEX idx_procrastinate_jobs_worker_not_null ON public.procrastinate_jobs USING btree (worker_id) WHERE ((worker_id IS NOT NULL) AND (status = 'doing'::public.procrastinate_job_status));
CREATE INDEX idx_procrastinate_workers_last_heartbeat ON public.procrastinate_workers USING btree (last_heartbeat);
CREATE INDEX procrastinate_events_job_id_fkey_v1 ON public.procrastinate_events USING btree (job_id);
CREATE INDEX procrastinate_jobs_id_lock_idx_v1 ON public.procrastinate_jobs USING btree (id, lock) WHERE (status = ANY (ARRAY['todo'::public.procrastinate_job_status, 'doing'::public.procrastinate_job_status]));
CREATE UNIQUE INDEX procrastinate_jobs_lock_idx_v1 ON public.procrastinate_jobs USING btree (lock) WHERE (status = 'doing'::public.procrastinate_job_status);
CREATE INDEX procrastinate_jobs_priority_idx_v1 ON public.procrastinate_jobs USING btree (priority DESC, id) WHERE (status = 'todo'::public.procrastinate_job_status);
CREATE INDEX procrastinate_jobs_queue_name_idx_v1 ON public.procrastinate_jobs USING btree (queue_name);
CREATE UNIQUE INDEX procrastinate_jobs_queueing_lock_idx_v1 ON public.procrastinate_jobs USING btree (queueing_lock) WHERE (status = 'todo'::public.procrastinate_job_status);
CREATE INDEX procrastinate_periodic_defers_job_id_fkey_v1 ON public.procrastinate_periodic_defers USING btree (job_id);
CREATE INDEX runs_by_age ON public.runs USING btree (created);
CREATE INDEX runs_by_owner ON public.runs USING btree (owner, created);
CREATE INDEX runs_by_status ON public.runs USING btree (state, status);
CREATE INDEX sessions_by_owner ON public.sessions USING btree (owner, used);
CREATE TRIGGER procrastinate_jobs_notify_queue_job_aborted_v1 AFTER UPDATE OF abort_requested ON public.procrastinate_jobs FOR EACH ROW WHEN (((old.abort_requested = false) AND (new.abort_requested = true) AND (new.status = 'doing'::public.procrastinate_job_status))) EXECUTE FUNCTION public.procrastinate_notify_queue_abort_job_v1();
CREATE TRIGGER procrastinate_jobs_notify_queue_job_inserted_v1 AFTER INSERT ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.status = 'todo'::public.procrastinate_job_status)) EXECUTE FUNCTION public.procrastinate_notify_queue_job_inserted_v1();
CREATE TRIGGER procrastinate_trigger_abort_requested_events_v1 AFTER UPDATE OF abort_requested ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.abort_requested = true)) EXECUTE FUNCTION public.procrastinate_trigger_abort_requested_events_procedure_v1();
CREATE TRIGGER procrastinate_trigger_delete_jobs_v1 BEFORE DELETE ON public.procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION public.procrastinate_unlink_periodic_defers_v1();
CREATE TRIGGER procrastinate_trigger_scheduled_events_v1 AFTER INSERT OR UPDATE ON public.procrastinate_jobs FOR EACH ROW WHEN (((new.scheduled_at IS NOT NULL) AND (new.status = 'todo'::public.procrastinate_job_status))) EXECUTE FUNCTION public.procrastinate_trigger_function_scheduled_events_v1();
CREATE TRIGGER procrastinate_trigger_status_events_insert_v1 AFTER INSERT ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.status = 'todo'::public.procrastinate_job_status)) EXECUTE FUNCTION public.procrastinate_trigger_function_status_events_insert_v1();
CREATE TRIGGER procrastinate_trigger_status_events_update_v1 AFTER UPDATE OF status ON public.procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION public.procrastinate_trigger_function_status_events_update_v1();
ALTER TABLE ONLY public.procrastinate_events
    ADD CONSTRAINT procrastinate_events_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.procrastinate_jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.procrastinate_jobs
    ADD CONSTRAINT procrastinate_jobs_worker_id_fkey FOREIGN KEY (worker_id) REFERENCES public.procrastinate_workers(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.procrastinate_jobs(id);
ALTER TABLE ONLY public.session_replies
    ADD CONSTRAINT session_replies_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.sessions(id) ON DELETE CASCADE;
