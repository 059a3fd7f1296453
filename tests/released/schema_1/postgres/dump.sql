--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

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

--
-- Name: procrastinate_job_event_type; Type: TYPE; Schema: public; Owner: -
--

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


--
-- Name: procrastinate_job_status; Type: TYPE; Schema: public; Owner: -
--

CREATE TYPE public.procrastinate_job_status AS ENUM (
    'todo',
    'doing',
    'succeeded',
    'failed',
    'cancelled',
    'aborting',
    'aborted'
);


--
-- Name: procrastinate_job_to_defer_v1; Type: TYPE; Schema: public; Owner: -
--

CREATE TYPE public.procrastinate_job_to_defer_v1 AS (
	queue_name character varying,
	task_name character varying,
	priority integer,
	lock text,
	queueing_lock text,
	args jsonb,
	scheduled_at timestamp with time zone
);


--
-- Name: procrastinate_cancel_job_v1(bigint, boolean, boolean); Type: FUNCTION; Schema: public; Owner: -
--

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


--
-- Name: procrastinate_defer_jobs_v1(public.procrastinate_job_to_defer_v1[]); Type: FUNCTION; Schema: public; Owner: -
--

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


--
-- Name: procrastinate_defer_periodic_job_v2(character varying, character varying, character varying, character varying, integer, character varying, bigint, jsonb); Type: FUNCTION; Schema: public; Owner: -
--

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

--
-- Name: procrastinate_jobs; Type: TABLE; Schema: public; Owner: -
--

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


--
-- Name: procrastinate_fetch_job_v2(character varying[], bigint); Type: FUNCTION; Schema: public; Owner: -
--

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


--
-- Name: procrastinate_finish_job_v1(bigint, public.procrastinate_job_status, boolean); Type: FUNCTION; Schema: public; Owner: -
--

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


--
-- Name: procrastinate_notify_queue_abort_job_v1(); Type: FUNCTION; Schema: public; Owner: -
--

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


--
-- Name: procrastinate_notify_queue_job_inserted_v1(); Type: FUNCTION; Schema: public; Owner: -
--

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


--
-- Name: procrastinate_prune_stalled_workers_v1(double precision); Type: FUNCTION; Schema: public; Owner: -
--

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


--
-- Name: procrastinate_register_worker_v1(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_register_worker_v1() RETURNS TABLE(worker_id bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN QUERY
    INSERT INTO procrastinate_workers DEFAULT VALUES
    RETURNING procrastinate_workers.id;
END;
$$;


--
-- Name: procrastinate_retry_job_v1(bigint, timestamp with time zone, integer, character varying, character varying); Type: FUNCTION; Schema: public; Owner: -
--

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


--
-- Name: procrastinate_retry_job_v2(bigint, timestamp with time zone, integer, character varying, character varying); Type: FUNCTION; Schema: public; Owner: -
--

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


--
-- Name: procrastinate_trigger_abort_requested_events_procedure_v1(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_trigger_abort_requested_events_procedure_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type)
        VALUES (NEW.id, 'abort_requested'::procrastinate_job_event_type);
    RETURN NEW;
END;
$$;


--
-- Name: procrastinate_trigger_function_scheduled_events_v1(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_trigger_function_scheduled_events_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type, at)
        VALUES (NEW.id, 'scheduled'::procrastinate_job_event_type, NEW.scheduled_at);

	RETURN NEW;
END;
$$;


--
-- Name: procrastinate_trigger_function_status_events_insert_v1(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_trigger_function_status_events_insert_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type)
        VALUES (NEW.id, 'deferred'::procrastinate_job_event_type);
	RETURN NEW;
END;
$$;


--
-- Name: procrastinate_trigger_function_status_events_update_v1(); Type: FUNCTION; Schema: public; Owner: -
--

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


--
-- Name: procrastinate_unlink_periodic_defers_v1(); Type: FUNCTION; Schema: public; Owner: -
--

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


--
-- Name: procrastinate_unregister_worker_v1(bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_unregister_worker_v1(worker_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    DELETE FROM procrastinate_workers
    WHERE id = worker_id;
END;
$$;


--
-- Name: procrastinate_update_heartbeat_v1(bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_update_heartbeat_v1(worker_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE procrastinate_workers
    SET last_heartbeat = NOW()
    WHERE id = worker_id;
END;
$$;


--
-- Name: approvals; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.approvals (
    thread text NOT NULL COLLATE pg_catalog."C",
    session text NOT NULL COLLATE pg_catalog."C",
    expires_at double precision NOT NULL,
    approval text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: channel_states; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.channel_states (
    account text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    detail text NOT NULL COLLATE pg_catalog."C",
    since double precision NOT NULL
);


--
-- Name: checkpoint_blobs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.checkpoint_blobs (
    thread_id text NOT NULL,
    checkpoint_ns text DEFAULT ''::text NOT NULL,
    channel text NOT NULL,
    version text NOT NULL,
    type text NOT NULL,
    blob bytea
);


--
-- Name: checkpoint_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.checkpoint_migrations (
    v integer NOT NULL
);


--
-- Name: checkpoint_writes; Type: TABLE; Schema: public; Owner: -
--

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


--
-- Name: checkpoints; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.checkpoints (
    thread_id text NOT NULL,
    checkpoint_ns text DEFAULT ''::text NOT NULL,
    checkpoint_id text NOT NULL,
    parent_checkpoint_id text,
    type text,
    checkpoint jsonb NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL
);


--
-- Name: claims; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.claims (
    session text NOT NULL COLLATE pg_catalog."C",
    call_id text NOT NULL COLLATE pg_catalog."C",
    result text COLLATE pg_catalog."C"
);


--
-- Name: daily_usage; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.daily_usage (
    day text NOT NULL COLLATE pg_catalog."C",
    sender text NOT NULL COLLATE pg_catalog."C",
    model text NOT NULL COLLATE pg_catalog."C",
    purpose text NOT NULL COLLATE pg_catalog."C",
    calls bigint NOT NULL,
    prompt_tokens bigint NOT NULL,
    cached_tokens bigint NOT NULL,
    completion_tokens bigint NOT NULL,
    tokens bigint NOT NULL,
    cost double precision NOT NULL,
    unpriced_calls bigint NOT NULL
);


--
-- Name: endings; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.endings (
    id text NOT NULL COLLATE pg_catalog."C",
    ended text NOT NULL COLLATE pg_catalog."C",
    at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: files; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.files (
    name text NOT NULL COLLATE pg_catalog."C",
    part bigint NOT NULL,
    content bytea NOT NULL
);


--
-- Name: inbox; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.inbox (
    "position" bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    session text NOT NULL COLLATE pg_catalog."C",
    chat text NOT NULL COLLATE pg_catalog."C",
    message text NOT NULL COLLATE pg_catalog."C",
    steers bigint NOT NULL,
    stopped bigint DEFAULT 0 NOT NULL,
    owner text NOT NULL COLLATE pg_catalog."C",
    attempts bigint DEFAULT 0 NOT NULL
);


--
-- Name: inbox_position_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.inbox_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: inbox_position_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.inbox_position_seq OWNED BY public.inbox."position";


--
-- Name: model_calls; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.model_calls (
    "position" bigint NOT NULL,
    at double precision NOT NULL,
    session text NOT NULL COLLATE pg_catalog."C",
    turn text NOT NULL COLLATE pg_catalog."C",
    sender text NOT NULL COLLATE pg_catalog."C",
    model text NOT NULL COLLATE pg_catalog."C",
    purpose text NOT NULL COLLATE pg_catalog."C",
    prompt_tokens bigint NOT NULL,
    cached_tokens bigint NOT NULL,
    completion_tokens bigint NOT NULL,
    tokens bigint NOT NULL,
    cost double precision
);


--
-- Name: model_calls_position_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.model_calls_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: model_calls_position_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.model_calls_position_seq OWNED BY public.model_calls."position";


--
-- Name: outbox; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.outbox (
    "position" bigint NOT NULL,
    session text NOT NULL COLLATE pg_catalog."C",
    message text NOT NULL COLLATE pg_catalog."C",
    queued_at double precision NOT NULL,
    attempts bigint DEFAULT 0 NOT NULL,
    parts_sent bigint DEFAULT 0 NOT NULL,
    failure text COLLATE pg_catalog."C"
);


--
-- Name: outbox_position_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.outbox_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: outbox_position_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.outbox_position_seq OWNED BY public.outbox."position";


--
-- Name: pairings; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.pairings (
    account text NOT NULL COLLATE pg_catalog."C",
    sender text NOT NULL COLLATE pg_catalog."C",
    origin text NOT NULL COLLATE pg_catalog."C",
    at double precision NOT NULL,
    code text COLLATE pg_catalog."C"
);


--
-- Name: procrastinate_events; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.procrastinate_events (
    id bigint NOT NULL,
    job_id bigint NOT NULL,
    type public.procrastinate_job_event_type,
    at timestamp with time zone DEFAULT now()
);


--
-- Name: procrastinate_events_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.procrastinate_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: procrastinate_events_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.procrastinate_events_id_seq OWNED BY public.procrastinate_events.id;


--
-- Name: procrastinate_jobs_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.procrastinate_jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: procrastinate_jobs_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.procrastinate_jobs_id_seq OWNED BY public.procrastinate_jobs.id;


--
-- Name: procrastinate_periodic_defers; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.procrastinate_periodic_defers (
    id bigint NOT NULL,
    task_name character varying(128) NOT NULL,
    defer_timestamp bigint,
    job_id bigint,
    periodic_id character varying(128) DEFAULT ''::character varying NOT NULL
);


--
-- Name: procrastinate_periodic_defers_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.procrastinate_periodic_defers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: procrastinate_periodic_defers_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.procrastinate_periodic_defers_id_seq OWNED BY public.procrastinate_periodic_defers.id;


--
-- Name: procrastinate_workers; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.procrastinate_workers (
    id bigint NOT NULL,
    last_heartbeat timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: procrastinate_workers_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.procrastinate_workers ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.procrastinate_workers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: seen; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.seen (
    account text NOT NULL COLLATE pg_catalog."C",
    message_id text NOT NULL COLLATE pg_catalog."C",
    at double precision NOT NULL
);


--
-- Name: sessions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sessions (
    key text NOT NULL COLLATE pg_catalog."C",
    file text NOT NULL COLLATE pg_catalog."C",
    created_at text NOT NULL COLLATE pg_catalog."C",
    last_active text NOT NULL COLLATE pg_catalog."C",
    requests bigint NOT NULL,
    origin text COLLATE pg_catalog."C",
    newest text NOT NULL COLLATE pg_catalog."C",
    model text COLLATE pg_catalog."C"
);


--
-- Name: synced; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.synced (
    remote_id text NOT NULL COLLATE pg_catalog."C",
    session text NOT NULL COLLATE pg_catalog."C",
    current bigint DEFAULT 1 NOT NULL,
    committing bigint DEFAULT 0 NOT NULL,
    owner text COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: unsent; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.unsent (
    "position" bigint NOT NULL,
    remote_id text NOT NULL COLLATE pg_catalog."C",
    peer text NOT NULL COLLATE pg_catalog."C",
    line text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: unsent_position_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.unsent_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: unsent_position_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.unsent_position_seq OWNED BY public.unsent."position";


--
-- Name: vikinggraph_schema; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.vikinggraph_schema (
    version integer NOT NULL
);


--
-- Name: inbox position; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.inbox ALTER COLUMN "position" SET DEFAULT nextval('public.inbox_position_seq'::regclass);


--
-- Name: model_calls position; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.model_calls ALTER COLUMN "position" SET DEFAULT nextval('public.model_calls_position_seq'::regclass);


--
-- Name: outbox position; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.outbox ALTER COLUMN "position" SET DEFAULT nextval('public.outbox_position_seq'::regclass);


--
-- Name: procrastinate_events id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_events ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_events_id_seq'::regclass);


--
-- Name: procrastinate_jobs id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_jobs ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_jobs_id_seq'::regclass);


--
-- Name: procrastinate_periodic_defers id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_periodic_defers ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_periodic_defers_id_seq'::regclass);


--
-- Name: unsent position; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.unsent ALTER COLUMN "position" SET DEFAULT nextval('public.unsent_position_seq'::regclass);


--
-- Data for Name: approvals; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.approvals VALUES ('cli__default__ef260e9aa3c673af240d17a2:expired', 'cli__default__ef260e9aa3c673af240d17a2:expired', 1668918190.552029, '{"code":"b94325e6","interrupt_id":"18024f51c26bae94cbf1cd69a96f3440","question":"May I run `edit_file` with this?\n\n```json\n{\n \"path\": \"cargo.txt\",\n \"old_text\": \"salt\",\n \"new_text\": \"ash\"\n}\n```\n\nAnswer /approve, or /deny [reason].","expires_at":1668918190.552029,"turn_id":"3ae4adbfe04343a0b23b8dff95de1261","message":{"origin":{"key":{"type":"cli","channel_id":"default","chat_id":"ef260e9aa3c673af240d17a2:expired"},"sender_id":"anonymous","sender_name":"","metadata":{"self_declared_sender":true},"disabled_tools":["message"],"only_tools":null,"memory_peers":[],"cause":"user","aliases":[],"caller":null},"text":"Burn the map.","attachments":[],"id":"afedfa370fc444709a89ffa2df7ff1ea","need_reply":true,"deliver":false,"sent_at":"2022-11-20T03:23:10.431867+00:00","aside":null,"label":"","verdict":null,"instructions":"","earlier":null}}');
INSERT INTO public.approvals VALUES ('telegram__4242__12', 'telegram__4242__12', 4822514604.210286, '{"code":"89ce5cde","interrupt_id":"23cf184b64680f32e25022f1772d5bb8","question":"May I run `edit_file` with this?\n\n```json\n{\n \"path\": \"cargo.txt\",\n \"old_text\": \"wool\",\n \"new_text\": \"silk\"\n}\n```\n\nAnswer /approve, or /deny [reason].","expires_at":4822514604.210286,"turn_id":"cc3dc04ffac946198cdbe56bab1bf722","message":{"origin":{"key":{"type":"telegram","channel_id":"4242","chat_id":"12"},"sender_id":"12|bob","sender_name":"","metadata":{},"disabled_tools":[],"only_tools":null,"memory_peers":[],"cause":"user","aliases":["12","bob","@bob"],"caller":null},"text":"Swap the wool for silk.","attachments":[],"id":"12:9010","need_reply":true,"deliver":true,"sent_at":"2022-11-20T03:23:24.182015+00:00","aside":null,"label":"","verdict":null,"instructions":"","earlier":null}}');


--
-- Data for Name: channel_states; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.channel_states VALUES ('telegram__4242', '2d4465553c2e418caee88208efc7cc1e', 'connected', '', 1668914595.6095111);


--
-- Data for Name: checkpoint_blobs; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.checkpoint_blobs VALUES ('cli__default__ef260e9aa3c673af240d17a2:backlog', '', 'messages', '00000000000000000000000000000004.0.9351026774319284', 'msgpack', '\x92c7fb0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74af49206c696b652068657272696e672eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a31302e3136343932342b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9203862643061633632323136383433653938373731303531343166656366663039b36d6f64656c5f76616c69646174655f6a736f6ec801570594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a26f6bb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6ea473746f70a474797065a26169a46e616d65c0a26964d9276c635f62356432363334642d316161312d343836652d383734382d323539636336396632396338aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd078aad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd078bb3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__ef260e9aa3c673af240d17a2:expired', '', '__start__', '00000000000000000000000000000001.0.438520348659571', 'msgpack', '\x81a86d6573736167657391c7f90594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74ad4275726e20746865206d61702eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a31302e3433313836372b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9203361653461646266653034333433613062323362386466663935646531323631b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__ef260e9aa3c673af240d17a2:expired', '', 'messages', '00000000000000000000000000000002.0.5771984941636666', 'msgpack', '\x91c7f90594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74ad4275726e20746865206d61702eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a31302e3433313836372b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9203361653461646266653034333433613062323362386466663935646531323631b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__ef260e9aa3c673af240d17a2:expired', '', 'messages', '00000000000000000000000000000004.0.4368020770669222', 'msgpack', '\x92c7f90594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74ad4275726e20746865206d61702eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a31302e3433313836372b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9203361653461646266653034333433613062323362386466663935646531323631b36d6f64656c5f76616c69646174655f6a736f6ec801c70594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6eaa746f6f6c5f63616c6c73a474797065a26169a46e616d65c0a26964d9276c635f33363935613139362d633433382d346530312d393565372d366265303030356261623865aa746f6f6c5f63616c6c739184a46e616d65a9656469745f66696c65a46172677383a470617468a9636172676f2e747874a86f6c645f74657874a473616c74a86e65775f74657874a3617368a26964b963616c6c5f3738306330643665303130653466663661383731a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd0789ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd078ab3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:reasoning', '', 'messages', '00000000000000000000000000000007.0.2215635857974808', 'msgpack', '\x94c7fb0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74af506c616e2074686520726f7574652eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a31352e3630373337342b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9203462313934313233656634653461656638306135396464383230393936653533b36d6f64656c5f76616c69646174655f6a736f6ec802c00594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677382b1726561736f6e696e675f636f6e74656e74b95468696e6b696e672061626f75742074686520726f7574652ea676656e646f7284a6697373756572b26f70656e61692f686f7573652d6d6f64656caf726561736f6e696e675f6669656c64b1726561736f6e696e675f636f6e74656e74a76d65737361676581b1726561736f6e696e675f64657461696c739183a474797065b3726561736f6e696e672e656e63727970746564a464617461af726f7574652d656e63727970746564a5696e64657800a563616c6c7381b963616c6c5f613932336336316338333735343235316266643381ad65787472615f636f6e74656e7481a6676f6f676c6581b174686f756768745f7369676e6174757265af726f7574652d7369676e6174757265b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6eaa746f6f6c5f63616c6c73a474797065a26169a46e616d65c0a26964d9276c635f38363631623936632d643564342d346564382d383338352d653239383032313839366336aa746f6f6c5f63616c6c739184a46e616d65a86c6973745f646972a46172677381a470617468a12ea26964b963616c6c5f6139323363363163383337353432353162666433a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd0470ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd0471b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6ec801840594bc6c616e67636861696e5f636f72652e6d657373616765732e746f6f6cab546f6f6c4d65737361676589a7636f6e74656e74d96ff09f9384204147454e54532e6d640af09f9384204845415254424541542e6d640af09f938420534f554c2e6d640af09f938420544f4f4c532e6d640af09f938420555345522e6d640af09f938420636172676f2e7478740af09f9381206d656d6f72790af09f938120736b696c6c73b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706881ab6475726174696f6e5f6d73cb3feccccccccccccda474797065a4746f6f6ca46e616d65a86c6973745f646972a26964d9276c635f30303930626232362d616234382d343932642d396438302d336662333330373863643837ac746f6f6c5f63616c6c5f6964b963616c6c5f6139323363363163383337353432353162666433a86172746966616374c0a6737461747573a773756363657373b36d6f64656c5f76616c69646174655f6a736f6ec801c40594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a8476f20776573742eb16164646974696f6e616c5f6b776172677382b1726561736f6e696e675f636f6e74656e74b0576573742069732073686f727465722ea676656e646f7282a6697373756572b26f70656e61692f686f7573652d6d6f64656caf726561736f6e696e675f6669656c64b1726561736f6e696e675f636f6e74656e74b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6ea473746f70a474797065a26169a46e616d65c0a26964d9276c635f37343434316539342d386238662d343434312d393365342d646536356236323231626263aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd04f6ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd04f7b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:failed', '', 'messages', '00000000000000000000000000000002.0.22449444366083737', 'msgpack', '\x91c7f90594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74ad4661696c2c20706c656173652eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a31352e3835343338382b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9203261373231303232636533363466346462333264333662663561323463623432b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:tools', '', 'messages', '00000000000000000000000000000010.0.9563195479771279', 'msgpack', '\x98c7fb0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b557726974652074686520636172676f206c6973742eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a31352e3236323033342b30303a3030a973656e6465725f6964a3616e6ea474797065a568756d616ea46e616d65c0a26964d9206362316663346131343732303430373361623662373463376531626139303938b36d6f64656c5f76616c69646174655f6a736f6ec801cf0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6eaa746f6f6c5f63616c6c73a474797065a26169a46e616d65c0a26964d9276c635f37303938353134332d316632662d346565342d396661352d616131656537636166363864aa746f6f6c5f63616c6c739184a46e616d65aa77726974655f66696c65a46172677382a470617468a9636172676f2e747874a7636f6e74656e74b973616c742c20776f6f6c2c20736dc3b87272656272c3b8640aa26964b963616c6c5f3163336165616438356635373433346562303434a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd0472ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd0473b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6ec801380594bc6c616e67636861696e5f636f72652e6d657373616765732e746f6f6cab546f6f6c4d65737361676589a7636f6e74656e74d92157726f7465203233206368617261637465727320746f20636172676f2e7478742eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706881ab6475726174696f6e5f6d73cb4000cccccccccccda474797065a4746f6f6ca46e616d65aa77726974655f66696c65a26964d9276c635f39613730383035612d353538332d346138362d393661382d353730636631636632316537ac746f6f6c5f63616c6c5f6964b963616c6c5f3163336165616438356635373433346562303434a86172746966616374c0a6737461747573a773756363657373b36d6f64656c5f76616c69646174655f6a736f6ec802770594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746183aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6eaa746f6f6c5f63616c6c73ab76696b696e67677261706881a96d616c666f726d656481b963616c6c5f3034353136336438343735313466653838383030a47b626164a474797065a26169a46e616d65c0a26964d9276c635f33643765653463382d333765362d346561322d626162622d306434643834383062313939aa746f6f6c5f63616c6c739384a46e616d65a9726561645f66696c65a46172677381a470617468a9636172676f2e747874a26964b963616c6c5f3839353230356662663266383465323538663338a474797065a9746f6f6c5f63616c6c84a46e616d65a9726561645f66696c65a46172677381a470617468ab6d697373696e672e747874a26964b963616c6c5f3736373434353130666339333439643262663031a474797065a9746f6f6c5f63616c6c84a46e616d65a86c6973745f646972a46172677380a26964b963616c6c5f3034353136336438343735313466653838383030a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd04c3ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd04c4b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6ec8012e0594bc6c616e67636861696e5f636f72652e6d657373616765732e746f6f6cab546f6f6c4d65737361676589a7636f6e74656e74b973616c742c20776f6f6c2c20736dc3b87272656272c3b8640ab16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706881ab6475726174696f6e5f6d73cb4012000000000000a474797065a4746f6f6ca46e616d65a9726561645f66696c65a26964d9276c635f38346266336534652d616263312d346336392d393434612d633764353934326436626263ac746f6f6c5f63616c6c5f6964b963616c6c5f3839353230356662663266383465323538663338a86172746966616374c0a6737461747573a773756363657373b36d6f64656c5f76616c69646174655f6a736f6ec801580594bc6c616e67636861696e5f636f72652e6d657373616765732e746f6f6cab546f6f6c4d65737361676589a7636f6e74656e74d9444572726f723a206d697373696e672e74787420646f6573206e6f742065786973742e204c6973742069747320666f6c64657220746f20736565207768617420646f65732eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706881ab6475726174696f6e5f6d73cb4012000000000000a474797065a4746f6f6ca46e616d65a9726561645f66696c65a26964d9276c635f36343965366466392d343361642d346235632d613866382d663930646337643838353432ac746f6f6c5f63616c6c5f6964b963616c6c5f3736373434353130666339333439643262663031a86172746966616374c0a6737461747573a56572726f72b36d6f64656c5f76616c69646174655f6a736f6ec801580594bc6c616e67636861696e5f636f72652e6d657373616765732e746f6f6cab546f6f6c4d65737361676589a7636f6e74656e74d94d4572726f723a207468652063616c6c20776173206e6f742072756e2e2049747320617267756d656e7473206d757374206265206f6e65204a534f4e206f626a6563742c206e6f743a207b626164b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706881ab6475726174696f6e5f6d7300a474797065a4746f6f6ca46e616d65a86c6973745f646972a26964d9276c635f61316435646636302d653061352d343535312d393631622d663437623363336439646434ac746f6f6c5f63616c6c5f6964b963616c6c5f3034353136336438343735313466653838383030a86172746966616374c0a6737461747573a56572726f72b36d6f64656c5f76616c69646174655f6a736f6ec801690594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74b4546865206c697374206973207772697474656e2eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6ea473746f70a474797065a26169a46e616d65c0a26964d9276c635f37353865396631392d613066392d343131372d616239642d303766616563616430303266aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd0587ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd0588b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616464b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:image', '', 'messages', '00000000000000000000000000000004.0.07799990557378889', 'msgpack', '\x92c801f30594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74ad5768617420697320746869733fb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706883a26174d920323032322d31312d32305430333a32333a31352e3533393334382b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573ab6174746163686d656e74739184a86c6f636174696f6ed9762f746d702f76696b696e6767726170682d666978747572652f646174612f626f742f776f726b73706163652f6d656469612f366237666134333466393261386238306161623032643962663161313265343966666361653432346534303133613163346636386236376533643262626364302e706e67aa6d656469615f74797065a9696d6167652f706e67a46e616d65d944366237666134333466393261386238306161623032643962663161313265343966666361653432346534303133613163346636386236376533643262626364302e706e67a664657461696ca36c6f77a474797065a568756d616ea46e616d65c0a26964d9206335623133313163306637663439363438613539356336353565653138633334b36d6f64656c5f76616c69646174655f6a736f6ec8015b0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a64120646f742eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6ea473746f70a474797065a26169a46e616d65c0a26964d9276c635f37396438623266632d656337622d343435342d383035362d666534373134343262373633aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd04a9ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd04aab3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:archived', '', 'messages', '00000000000000000000000000000004.0.9510552343027764', 'msgpack', '\x92c7fa0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74ae412066726573682073746172742eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a31352e3730313832342b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9203563616263356232336431323432383038313161353039643863623334393033b36d6f64656c5f76616c69646174655f6a736f6ec801570594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a26f6bb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6ea473746f70a474797065a26169a46e616d65c0a26964d9276c635f63616464633733372d623865632d343333322d616565632d666135346361316235336537aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd0470ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd0471b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:compacted', '', 'messages', '00000000000000000000000000000009.0.8754521666149819', 'msgpack', '\x92c7fc0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b05765207361696c206174206461776e2eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a31352e3738323931322b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9203934326530613036633530623438353138346232366634333163316539316138b36d6f64656c5f76616c69646174655f6a736f6ec801570594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a26f6bb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6ea473746f70a474797065a26169a46e616d65c0a26964d9276c635f66303236306335392d313864362d343930372d386336372d626132626135636230353130aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd0482ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd0483b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:chosen', '', 'messages', '00000000000000000000000000000004.0.4852910229919225', 'msgpack', '\x92c7fd0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b148656c6c6f2c20736d616c6c206f6e652eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a31352e3832333834312b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9203162626438333132646534303464393461336161393738316438343334633535b36d6f64656c5f76616c69646174655f6a736f6ec801570594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a26f6bb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f736d616c6c2d6d6f64656cad66696e6973685f726561736f6ea473746f70a474797065a26169a46e616d65c0a26964d9276c635f31373835393466642d613232302d346434302d396262372d363366376163613030333838aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd0471ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd0472b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:reused:a843d0bc01f647e4aba9c974fdb3f9c5', '', 'messages', '00000000000000000000000000000004.0.39829075996523944', 'msgpack', '\x92c7fa0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74ae41207365636f6e64206c6966652eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a31352e3931393638312b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9203230316466623866646434323463656562393130363061303435316538383535b36d6f64656c5f76616c69646174655f6a736f6ec801570594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a26f6bb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6ea473746f70a474797065a26169a46e616d65c0a26964d9276c635f31366437383037302d653262322d343930632d613830392d376234316665653436313730aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd0470ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd0471b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('telegram__4242__-100987', '', 'messages', '00000000000000000000000000000006.0.8712260153346119', 'msgpack', '\x93c8010d0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b0497320616e796f6e652074686572653fb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706883a26174d920323032322d31312d32305430333a32333a32332e3131323331352b30303a3030a973656e6465725f6964a831317c616c696365ab73656e6465725f6e616d65a5416c696365a474797065a568756d616ea46e616d65c0a26964d9206635656664323237623935333438656539353261643062316534373132383263b36d6f64656c5f76616c69646174655f6a736f6ec801760594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74d92054686973207265706c7920776173207265667573656420666f7220676f6f642eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6ea473746f70a474797065a26169a46e616d65c0a26964d9276c635f34626235613430622d393534392d343132322d386361342d616539393437613236613736aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd04c1ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd04c2b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6ec8010a0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74ad5061792074686520637265772eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706883a26174d920323032322d31312d32305430333a32333a33302e3835323337362b30303a3030a973656e6465725f6964a831317c616c696365ab73656e6465725f6e616d65a5416c696365a474797065a568756d616ea46e616d65c0a26964d9203863316631613765306133633462633662363234623964643730343034616362b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('aside__subagent-48e588be__cli__default__5b565a33b80b75dc462328a6:background', '', '__start__', '00000000000000000000000000000001.0.6808204368706128', 'msgpack', '\x81a86d6573736167657391c7fc0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b0436f756e7420746865207361696c732eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a33302e3839373839332b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9203834363863363035356264303432363039393837393664616233353765646262b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:background', '', 'messages', '00000000000000000000000000000007.0.3043831130705944', 'msgpack', '\x94c7ff0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b344656c656761746520746865207361696c732eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a33302e3835343238312b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9203538383930383639653537343436646238613465353232656132653235663461b36d6f64656c5f76616c69646174655f6a736f6ec801bb0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6eaa746f6f6c5f63616c6c73a474797065a26169a46e616d65c0a26964d9276c635f66626634616634322d343038642d343161662d623533352d353363303564363535396638aa746f6f6c5f63616c6c739184a46e616d65a5737061776ea46172677382a47461736bb0436f756e7420746865207361696c732ea56c6162656ca57361696c73a26964b963616c6c5f3032616234313064393039373464383661623666a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd0471ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd0472b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6ec8015f0594bc6c616e67636861696e5f636f72652e6d657373616765732e746f6f6cab546f6f6c4d65737361676589a7636f6e74656e74d94d5375626167656e74205b7361696c735d2073746172746564202869643a203438653538386265292e2049747320726573756c742077696c6c2061727269766520696e207468697320636861742eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706881ab6475726174696f6e5f6d73cb4018666666666666a474797065a4746f6f6ca46e616d65a5737061776ea26964d9276c635f35346335313531392d346635612d343566392d626433382d346638363832323839363937ac746f6f6c5f63616c6c5f6964b963616c6c5f3032616234313064393039373464383661623666a86172746966616374c0a6737461747573a773756363657373b36d6f64656c5f76616c69646174655f6a736f6ec801650594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74b0497420697320756e646572207761792eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6ea473746f70a474797065a26169a46e616d65c0a26964d9276c635f31633861653537372d383064332d343362622d623861372d653439663637373766346565aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd04c8ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd04c9b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('aside__subagent-48e588be__cli__default__5b565a33b80b75dc462328a6:background', '', 'messages', '00000000000000000000000000000004.0.014169554127697825', 'msgpack', '\x92c7fc0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b0436f756e7420746865207361696c732eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a33302e3839373839332b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9203834363863363035356264303432363039393837393664616233353765646262b36d6f64656c5f76616c69646174655f6a736f6ec801e20594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6eaa746f6f6c5f63616c6c73a474797065a26169a46e616d65c0a26964d9276c635f34666530326139662d396131332d343061642d623539612d656334626332346331343266aa746f6f6c5f63616c6c739184a46e616d65a465786563a46172677381a7636f6d6d616e64d9406563686f207361696c73203e3e207361696c732e6c6f673b207768696c65206b696c6c202d302024505049443b20646f20736c65657020302e313b20646f6e65a26964b963616c6c5f3063643430306135613535303435303639666163a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd03a3ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd03a4b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:waiting', '', 'messages', '00000000000000000000000000000004.0.2488228678542992', 'msgpack', '\x92c7fe0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b244656c656761746520746865206f6172732eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a33302e3935363239382b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9206566636639363861313333663431333261383066333538383033353064643237b36d6f64656c5f76616c69646174655f6a736f6ec801b40594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6eaa746f6f6c5f63616c6c73a474797065a26169a46e616d65c0a26964d9276c635f31653835363031372d346436662d343636632d383165612d613430333061623662303066aa746f6f6c5f63616c6c739184a46e616d65a5737061776ea46172677382a47461736baf436f756e7420746865206f6172732ea477616974c3a26964b963616c6c5f6331663933313031336630323437373938366334a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd0471ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd0472b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('telegram__4242__12', '', '__start__', '00000000000000000000000000000001.0.0996230971407065', 'msgpack', '\x81a86d6573736167657391c801000594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b7537761702074686520776f6f6c20666f722073696c6b2eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a32342e3138323031352b30303a3030a973656e6465725f6964a631327c626f62a474797065a568756d616ea46e616d65c0a26964d9206363336463303466666163393436313938636462653536626162316266373232b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('telegram__4242__12', '', 'messages', '00000000000000000000000000000004.0.5133882444237855', 'msgpack', '\x92c801000594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b7537761702074686520776f6f6c20666f722073696c6b2eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a32342e3138323031352b30303a3030a973656e6465725f6964a631327c626f62a474797065a568756d616ea46e616d65c0a26964d9206363336463303466666163393436313938636462653536626162316266373232b36d6f64656c5f76616c69646174655f6a736f6ec802e20594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677382b1726561736f6e696e675f636f6e74656e74b85468696e6b696e672061626f75742074686520737761702ea676656e646f7284a6697373756572b26f70656e61692f686f7573652d6d6f64656caf726561736f6e696e675f6669656c64b1726561736f6e696e675f636f6e74656e74a76d65737361676581b1726561736f6e696e675f64657461696c739183a474797065b3726561736f6e696e672e656e63727970746564a464617461ae737761702d656e63727970746564a5696e64657800a563616c6c7381b963616c6c5f356130373465633839623635346531343963636581ad65787472615f636f6e74656e7481a6676f6f676c6581b174686f756768745f7369676e6174757265ae737761702d7369676e6174757265b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6eaa746f6f6c5f63616c6c73a474797065a26169a46e616d65c0a26964d9276c635f32383539653233352d353936642d343236622d616231312d303938383530346531643632aa746f6f6c5f63616c6c739184a46e616d65a9656469745f66696c65a46172677383a470617468a9636172676f2e747874a86f6c645f74657874a4776f6f6ca86e65775f74657874a473696c6ba26964b963616c6c5f3561303734656338396236353465313439636365a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd04c1ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd04c2b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('telegram__4242__-100987', '', '__start__', '00000000000000000000000000000005.0.7856507811965342', 'msgpack', '\x81a86d6573736167657391c8010a0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74ad5061792074686520637265772eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706883a26174d920323032322d31312d32305430333a32333a33302e3835323337362b30303a3030a973656e6465725f6964a831317c616c696365ab73656e6465725f6e616d65a5416c696365a474797065a568756d616ea46e616d65c0a26964d9203863316631613765306133633462633662363234623964643730343034616362b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('telegram__4242__-100987', '', 'messages', '00000000000000000000000000000008.0.7287781494765521', 'msgpack', '\x94c8010d0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b0497320616e796f6e652074686572653fb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706883a26174d920323032322d31312d32305430333a32333a32332e3131323331352b30303a3030a973656e6465725f6964a831317c616c696365ab73656e6465725f6e616d65a5416c696365a474797065a568756d616ea46e616d65c0a26964d9206635656664323237623935333438656539353261643062316534373132383263b36d6f64656c5f76616c69646174655f6a736f6ec801760594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74d92054686973207265706c7920776173207265667573656420666f7220676f6f642eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6ea473746f70a474797065a26169a46e616d65c0a26964d9276c635f34626235613430622d393534392d343132322d386361342d616539393437613236613736aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd04c1ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd04c2b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6ec8010a0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74ad5061792074686520637265772eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706883a26174d920323032322d31312d32305430333a32333a33302e3835323337362b30303a3030a973656e6465725f6964a831317c616c696365ab73656e6465725f6e616d65a5416c696365a474797065a568756d616ea46e616d65c0a26964d9203863316631613765306133633462633662363234623964643730343034616362b36d6f64656c5f76616c69646174655f6a736f6ec801b60594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6eaa746f6f6c5f63616c6c73a474797065a26169a46e616d65c0a26964d9276c635f34613666363261642d613830662d346133322d623265372d386339393364613366393161aa746f6f6c5f63616c6c739184a46e616d65a465786563a46172677381a7636f6d6d616e64b56563686f20636f6f6b203e3e20636f6f6b2e6c6f67a26964b963616c6c5f3561633230663734666637333436393261383934a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd04e6ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd04e7b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('telegram__4242__-100987', '', 'messages', '00000000000000000000000000000004.0.4995640122738003', 'msgpack', '\x92c8010d0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b0497320616e796f6e652074686572653fb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706883a26174d920323032322d31312d32305430333a32333a32332e3131323331352b30303a3030a973656e6465725f6964a831317c616c696365ab73656e6465725f6e616d65a5416c696365a474797065a568756d616ea46e616d65c0a26964d9206635656664323237623935333438656539353261643062316534373132383263b36d6f64656c5f76616c69646174655f6a736f6ec801760594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74d92054686973207265706c7920776173207265667573656420666f7220676f6f642eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6ea473746f70a474797065a26169a46e616d65c0a26964d9276c635f34626235613430622d393534392d343132322d386361342d616539393437613236613736aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd04c1ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd04c2b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('telegram__4242__12', '', 'messages', '00000000000000000000000000000002.0.1448696062829956', 'msgpack', '\x91c801000594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b7537761702074686520776f6f6c20666f722073696c6b2eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a32342e3138323031352b30303a3030a973656e6465725f6964a631327c626f62a474797065a568756d616ea46e616d65c0a26964d9206363336463303466666163393436313938636462653536626162316266373232b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__default', '', 'messages', '00000000000000000000000000000008.0.6254798853334255', 'msgpack', '\x94c7ff0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b848656c6c6f2066726f6d20746865207465726d696e616c2eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a32362e3737373430342b30303a3030a973656e6465725f6964a475736572a474797065a568756d616ea46e616d65c0a26964d9203562353138353264376437623461346339303939646338376133343738663832b36d6f64656c5f76616c69646174655f6a736f6ec801570594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a26f6bb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6ea473746f70a474797065a26169a46e616d65c0a26964d9276c635f30363233353332652d643864332d343233372d386136392d343536613136666439383730aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd04c1ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd04c2b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6ec801e30594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9f05b5363686564756c6564206a6f6220277461722720286139613438313836292c2064756520323032322d31312d32302030333a32333a33302b30303a30302e204e6f626f647920686173206a757374207772697474656e20746869732c20616e64206974206d757374206e6f74206265207363686564756c656420616761696e2e20496620697420697320612072656d696e6465722c206769766520697420746f207468652075736572206e6f7720617320796f757220616e737765723b2069662069742069732061207461736b2c20646f20697420616e64207265706f72742e5d0a546172207468652068756c6c2eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706883a26174d920323032322d31312d32305430333a32333a33302e3031363934332b30303a3030a973656e6465725f6964a475736572a56361757365a463726f6ea474797065a568756d616ea46e616d65c0a26964d9203262343137613134373539303466343439323336656335303265393338626665b36d6f64656c5f76616c69646174655f6a736f6ec801570594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a26f6bb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6ea473746f70a474797065a26169a46e616d65c0a26964d9276c635f34653732306430312d626164342d343965302d626536642d386434633738636537333265aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd0515ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd0516b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('aside__subagent-48e588be__cli__default__5b565a33b80b75dc462328a6:background', '', 'messages', '00000000000000000000000000000002.0.17021194891810476', 'msgpack', '\x91c7fc0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b0436f756e7420746865207361696c732eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a33302e3839373839332b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9203834363863363035356264303432363039393837393664616233353765646262b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:waiting', '', '__start__', '00000000000000000000000000000001.0.15388444985106164', 'msgpack', '\x81a86d6573736167657391c7fe0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b244656c656761746520746865206f6172732eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a33302e3935363239382b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9206566636639363861313333663431333261383066333538383033353064643237b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:steered', '', 'messages', '00000000000000000000000000000004.0.2104889664300872', 'msgpack', '\x92c7fd0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b152616973652074686520616e63686f722eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a33302e3936323534372b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9203438643435333235373639623466386162656366363765613261383963623536b36d6f64656c5f76616c69646174655f6a736f6ec801e40594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6eaa746f6f6c5f63616c6c73a474797065a26169a46e616d65c0a26964d9276c635f61626431356430352d653139662d343932382d623665642d636563653763373162306366aa746f6f6c5f63616c6c739184a46e616d65a465786563a46172677381a7636f6d6d616e64d9426563686f20616e63686f72203e3e20616e63686f722e6c6f673b207768696c65206b696c6c202d302024505049443b20646f20736c65657020302e313b20646f6e65a26964b963616c6c5f6433303938383937663234303464643738356131a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd0471ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd0472b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:waiting', 'subagent:2e5d7964-538d-d546-54c7-6e828f555251', '__start__', '00000000000000000000000000000001.0.9702829355921163', 'msgpack', '\x81a86d6573736167657391c801050594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74af436f756e7420746865206f6172732eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706881ac616e73776572735f63616c6cb963616c6c5f6331663933313031336630323437373938366334a474797065a568756d616ea46e616d65c0a26964d93c65666366393638613133336634313332613830663335383830333530646432373a323a63616c6c5f6331663933313031336630323437373938366334b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('telegram__4242__-100987', '', 'messages', '00000000000000000000000000000009.0.28315940743606816', 'msgpack', '\x95c8010d0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b0497320616e796f6e652074686572653fb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706883a26174d920323032322d31312d32305430333a32333a32332e3131323331352b30303a3030a973656e6465725f6964a831317c616c696365ab73656e6465725f6e616d65a5416c696365a474797065a568756d616ea46e616d65c0a26964d9206635656664323237623935333438656539353261643062316534373132383263b36d6f64656c5f76616c69646174655f6a736f6ec801760594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74d92054686973207265706c7920776173207265667573656420666f7220676f6f642eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6ea473746f70a474797065a26169a46e616d65c0a26964d9276c635f34626235613430622d393534392d343132322d386361342d616539393437613236613736aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd04c1ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd04c2b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6ec8010a0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74ad5061792074686520637265772eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706883a26174d920323032322d31312d32305430333a32333a33302e3835323337362b30303a3030a973656e6465725f6964a831317c616c696365ab73656e6465725f6e616d65a5416c696365a474797065a568756d616ea46e616d65c0a26964d9203863316631613765306133633462633662363234623964643730343034616362b36d6f64656c5f76616c69646174655f6a736f6ec801b60594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6eaa746f6f6c5f63616c6c73a474797065a26169a46e616d65c0a26964d9276c635f34613666363261642d613830662d346133322d623265372d386339393364613366393161aa746f6f6c5f63616c6c739184a46e616d65a465786563a46172677381a7636f6d6d616e64b56563686f20636f6f6b203e3e20636f6f6b2e6c6f67a26964b963616c6c5f3561633230663734666637333436393261383934a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd04e6ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd04e7b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6ec8011b0594bc6c616e67636861696e5f636f72652e6d657373616765732e746f6f6cab546f6f6c4d65737361676589a7636f6e74656e74ab286e6f206f757470757429b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706881ab6475726174696f6e5f6d73cb4015333333333333a474797065a4746f6f6ca46e616d65a465786563a26964d9276c635f62343862636266662d336465352d346162302d396134392d316533663736666630633962ac746f6f6c5f63616c6c5f6964b963616c6c5f3561633230663734666637333436393261383934a86172746966616374c0a6737461747573a773756363657373b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('telegram__4242__-100987', '', 'messages', '00000000000000000000000000000011.0.7804840637467092', 'msgpack', '\x96c8010d0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b0497320616e796f6e652074686572653fb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706883a26174d920323032322d31312d32305430333a32333a32332e3131323331352b30303a3030a973656e6465725f6964a831317c616c696365ab73656e6465725f6e616d65a5416c696365a474797065a568756d616ea46e616d65c0a26964d9206635656664323237623935333438656539353261643062316534373132383263b36d6f64656c5f76616c69646174655f6a736f6ec801760594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74d92054686973207265706c7920776173207265667573656420666f7220676f6f642eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6ea473746f70a474797065a26169a46e616d65c0a26964d9276c635f34626235613430622d393534392d343132322d386361342d616539393437613236613736aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd04c1ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd04c2b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6ec8010a0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74ad5061792074686520637265772eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706883a26174d920323032322d31312d32305430333a32333a33302e3835323337362b30303a3030a973656e6465725f6964a831317c616c696365ab73656e6465725f6e616d65a5416c696365a474797065a568756d616ea46e616d65c0a26964d9203863316631613765306133633462633662363234623964643730343034616362b36d6f64656c5f76616c69646174655f6a736f6ec801b60594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6eaa746f6f6c5f63616c6c73a474797065a26169a46e616d65c0a26964d9276c635f34613666363261642d613830662d346133322d623265372d386339393364613366393161aa746f6f6c5f63616c6c739184a46e616d65a465786563a46172677381a7636f6d6d616e64b56563686f20636f6f6b203e3e20636f6f6b2e6c6f67a26964b963616c6c5f3561633230663734666637333436393261383934a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd04e6ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd04e7b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6ec8011b0594bc6c616e67636861696e5f636f72652e6d657373616765732e746f6f6cab546f6f6c4d65737361676589a7636f6e74656e74ab286e6f206f757470757429b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706881ab6475726174696f6e5f6d73cb4015333333333333a474797065a4746f6f6ca46e616d65a465786563a26964d9276c635f62343862636266662d336465352d346162302d396134392d316533663736666630633962ac746f6f6c5f63616c6c5f6964b963616c6c5f3561633230663734666637333436393261383934a86172746966616374c0a6737461747573a773756363657373b36d6f64656c5f76616c69646174655f6a736f6ec802570594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6eaa746f6f6c5f63616c6c73a474797065a26169a46e616d65c0a26964d9276c635f64323932323064622d623439332d343265352d616337352d653336326534343661356463aa746f6f6c5f63616c6c739284a46e616d65a465786563a46172677381a7636f6d6d616e64d92c6563686f206d617465203e3e206d6174652e6c6f673b206563686f20746865206d6174652069732070616964a26964b963616c6c5f6338366539636463656365303462333639626233a474797065a9746f6f6c5f63616c6c84a46e616d65a465786563a46172677381a7636f6d6d616e64d9426563686f20726f77657273203e3e20726f776572732e6c6f673b207768696c65206b696c6c202d302024505049443b20646f20736c65657020302e313b20646f6e65a26964b963616c6c5f3739613438316433633664303435363339336531a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd0529ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd052ab3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:steered', '', '__start__', '00000000000000000000000000000001.0.7088224281357203', 'msgpack', '\x81a86d6573736167657391c7fd0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b152616973652074686520616e63686f722eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a33302e3936323534372b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9203438643435333235373639623466386162656366363765613261383963623536b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:waiting', '', 'messages', '00000000000000000000000000000002.0.042894025268386926', 'msgpack', '\x91c7fe0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b244656c656761746520746865206f6172732eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a33302e3935363239382b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9206566636639363861313333663431333261383066333538383033353064643237b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:steered', '', 'messages', '00000000000000000000000000000002.0.4406881700444194', 'msgpack', '\x91c7fd0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b152616973652074686520616e63686f722eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a33302e3936323534372b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9203438643435333235373639623466386162656366363765613261383963623536b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:waiting', '', 'messages', '00000000000000000000000000000005.0.20081525725809757', 'msgpack', '\x92c7fe0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b244656c656761746520746865206f6172732eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a33302e3935363239382b30303a3030a973656e6465725f6964a9616e6f6e796d6f7573a474797065a568756d616ea46e616d65c0a26964d9206566636639363861313333663431333261383066333538383033353064643237b36d6f64656c5f76616c69646174655f6a736f6ec801b40594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6eaa746f6f6c5f63616c6c73a474797065a26169a46e616d65c0a26964d9276c635f31653835363031372d346436662d343636632d383165612d613430333061623662303066aa746f6f6c5f63616c6c739184a46e616d65a5737061776ea46172677382a47461736baf436f756e7420746865206f6172732ea477616974c3a26964b963616c6c5f6331663933313031336630323437373938366334a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd0471ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd0472b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:waiting', '', '__pregel_tasks', '00000000000000000000000000000005.0.20081525725809757', 'msgpack', '\x91c801340193af6c616e6767726170682e7479706573a453656e6492a87375626167656e7481a86d6573736167657391c801050594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74af436f756e7420746865206f6172732eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706881ac616e73776572735f63616c6cb963616c6c5f6331663933313031336630323437373938366334a474797065a568756d616ea46e616d65c0a26964d93c65666366393638613133336634313332613830663335383830333530646432373a323a63616c6c5f6331663933313031336630323437373938366334b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:waiting', 'subagent:2e5d7964-538d-d546-54c7-6e828f555251', 'messages', '00000000000000000000000000000002.0.5417734517922699', 'msgpack', '\x91c801050594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74af436f756e7420746865206f6172732eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706881ac616e73776572735f63616c6cb963616c6c5f6331663933313031336630323437373938366334a474797065a568756d616ea46e616d65c0a26964d93c65666366393638613133336634313332613830663335383830333530646432373a323a63616c6c5f6331663933313031336630323437373938366334b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:waiting', 'subagent:2e5d7964-538d-d546-54c7-6e828f555251', 'messages', '00000000000000000000000000000003.0.6817056565364922', 'msgpack', '\x91c801030594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74af436f756e7420746865206f6172732eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706881a26174d920323032322d31312d32305430333a32333a33312e3035353135362b30303a3030a474797065a568756d616ea46e616d65c0a26964d93c65666366393638613133336634313332613830663335383830333530646432373a323a63616c6c5f6331663933313031336630323437373938366334b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('cli__default__5b565a33b80b75dc462328a6:waiting', 'subagent:2e5d7964-538d-d546-54c7-6e828f555251', 'messages', '00000000000000000000000000000004.0.1830498302435537', 'msgpack', '\x92c801030594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74af436f756e7420746865206f6172732eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706881a26174d920323032322d31312d32305430333a32333a33312e3035353135362b30303a3030a474797065a568756d616ea46e616d65c0a26964d93c65666366393638613133336634313332613830663335383830333530646432373a323a63616c6c5f6331663933313031336630323437373938366334b36d6f64656c5f76616c69646174655f6a736f6ec801e00594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6eaa746f6f6c5f63616c6c73a474797065a26169a46e616d65c0a26964d9276c635f30333763383263612d306434392d343636642d616331612d633861336138633732356535aa746f6f6c5f63616c6c739184a46e616d65a465786563a46172677381a7636f6d6d616e64d93e6563686f206f617273203e3e206f6172732e6c6f673b207768696c65206b696c6c202d302024505049443b20646f20736c65657020302e313b20646f6e65a26964b963616c6c5f3630396661343534613564303463643762663536a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd03a2ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd03a3b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6e');
INSERT INTO public.checkpoint_blobs VALUES ('telegram__4242__11', '', 'messages', '00000000000000000000000000000018.0.7542663223838255', 'msgpack', '\x9bc8021b0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9385768617420697320746869733f0a5b41747461636865643a206174746163686d656e74732f36623766613433342d70686f746f2e6a70675db16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706883a26174d920323032322d31312d32305430333a32333a31352e3934373534392b30303a3030a973656e6465725f6964a831317c616c696365ab6174746163686d656e74739184a86c6f636174696f6ed9762f746d702f76696b696e6767726170682d666978747572652f646174612f626f742f776f726b73706163652f6d656469612f366237666134333466393261386238306161623032643962663161313265343966666361653432346534303133613163346636386236376533643262626364302e706e67aa6d656469615f74797065a9696d6167652f706e67a46e616d65d944366237666134333466393261386238306161623032643962663161313265343966666361653432346534303133613163346636386236376533643262626364302e706e67a664657461696cc0a474797065a568756d616ea46e616d65c0a26964d9206135326236386266363535313464383562393237396238343365376539343439b36d6f64656c5f76616c69646174655f6a736f6ec8015b0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a64120646f742eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6ea473746f70a474797065a26169a46e616d65c0a26964d9276c635f61363965646436352d393366632d343461392d383230312d663464316662643131363633aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd04fead6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd04ffb3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6ec7fc0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b1536574206d792072656d696e646572732eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a31372e3030333035342b30303a3030a973656e6465725f6964a831317c616c696365a474797065a568756d616ea46e616d65c0a26964d9203039663664623964653835303464353539656230376139323031633761333434b36d6f64656c5f76616c69646174655f6a736f6ec802770594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6eaa746f6f6c5f63616c6c73a474797065a26169a46e616d65c0a26964d9276c635f31646132626631612d333435322d346235392d613963342d396530663639343733646238aa746f6f6c5f63616c6c739284a46e616d65a463726f6ea46172677384a6616374696f6ea3616464a46e616d65a46f76656ea76d657373616765af436865636b20746865206f76656e2ea26174ba323032322d31312d32305430343a32323a34332e303030313831a26964b963616c6c5f6465303562303566333438663438636339316561a474797065a9746f6f6c5f63616c6c84a46e616d65a463726f6ea46172677385a6616374696f6ea3616464a46e616d65a46c656170a76d657373616765af4974206973206c656170206461792ea963726f6e5f65787072aa3020392032392032202aa874696d657a6f6e65ab4575726f70652f4f736c6fa26964b963616c6c5f6334396563636336346665653439306562323139a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd051cad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd051db3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6ec801760594bc6c616e67636861696e5f636f72652e6d657373616765732e746f6f6cab546f6f6c4d65737361676589a7636f6e74656e74d96543726561746564206a6f6220276f76656e27202869643a2039396231396634632c20617420323032322d31312d32302030343a32323a34332b30303a3030292e204e6578742072756e3a20323032322d31312d32302030343a32323a34332b30303a30302eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706881ab6475726174696f6e5f6d73cb4026000000000000a474797065a4746f6f6ca46e616d65a463726f6ea26964d9276c635f38633866626339612d323565632d346639302d383839652d393966376666366636653335ac746f6f6c5f63616c6c5f6964b963616c6c5f6465303562303566333438663438636339316561a86172746966616374c0a6737461747573a773756363657373b36d6f64656c5f76616c69646174655f6a736f6ec801770594bc6c616e67636861696e5f636f72652e6d657373616765732e746f6f6cab546f6f6c4d65737361676589a7636f6e74656e74d96643726561746564206a6f6220276c65617027202869643a2036666233303565362c2063726f6e203020392032392032202a20284575726f70652f4f736c6f29292e204e6578742072756e3a20323032342d30322d32392030383a30303a30302b30303a30302eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706881ab6475726174696f6e5f6d73cb403f800000000000a474797065a4746f6f6ca46e616d65a463726f6ea26964d9276c635f38323362333165652d643133352d346436362d383663372d636264306232636431316437ac746f6f6c5f63616c6c5f6964b963616c6c5f6334396563636336346665653439306562323139a86172746966616374c0a6737461747573a773756363657373b36d6f64656c5f76616c69646174655f6a736f6ec801620594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74ad426f746820617265207365742eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6ea473746f70a474797065a26169a46e616d65c0a26964d9276c635f63356238656632622d343933322d346339382d386566392d326430613565373935323863aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd05eaad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd05ebb3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6ec801020594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b753656e64206d652074686520636172676f206c6973742eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882a26174d920323032322d31312d32305430333a32333a33312e3038303334372b30303a3030a973656e6465725f6964a831317c616c696365a474797065a568756d616ea46e616d65c0a26964d9203664313730643563353365303466353439393131306239333363636437663630b36d6f64656c5f76616c69646174655f6a736f6ec801be0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6eaa746f6f6c5f63616c6c73a474797065a26169a46e616d65c0a26964d9276c635f30323939656163322d326633662d346261662d393930622d643263333363663337313962aa746f6f6c5f63616c6c739184a46e616d65a76d657373616765a46172677382a7636f6e74656e74a9546865206c6973742ea566696c657391a9636172676f2e747874a26964b963616c6c5f3062663332366162316263393439363961623133a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd060aad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd060bb3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6ec801c90594bc6c616e67636861696e5f636f72652e6d657373616765732e746f6f6cab546f6f6c4d65737361676589a7636f6e74656e74a553656e742eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746181ab76696b696e67677261706882ab6475726174696f6e5f6d73cb3ff6666666666666a4706f737482a474657874a9546865206c6973742eab6174746163686d656e74739184a86c6f636174696f6ed9562f746d702f76696b696e6767726170682d666978747572652f646174612f626f742f776f726b73706163652f6d656469612f31613736373134623664663234336362386632326132353532393466336265382e747874aa6d656469615f74797065aa746578742f706c61696ea46e616d65a9636172676f2e747874a664657461696cc0a474797065a4746f6f6ca46e616d65a76d657373616765a26964d9276c635f37666363643666642d386566302d343436622d623637372d396466303765653737663765ac746f6f6c5f63616c6c5f6964b963616c6c5f3062663332366162316263393439363961623133a86172746966616374c0a6737461747573a773756363657373b36d6f64656c5f76616c69646174655f6a736f6ec801670594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74b25468617420697320616c6c206f662069742eb16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746182aa6d6f64656c5f6e616d65b26f70656e61692f686f7573652d6d6f64656cad66696e6973685f726561736f6ea473746f70a474797065a26169a46e616d65c0a26964d9276c635f64316233393163662d653763322d343930662d626435652d616330663265663735386436aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d6574616461746184ac696e7075745f746f6b656e73cd0650ad6f75747075745f746f6b656e7301ac746f74616c5f746f6b656e73cd0651b3696e7075745f746f6b656e5f64657461696c7381aa63616368655f7265616400b36d6f64656c5f76616c69646174655f6a736f6e');


--
-- Data for Name: checkpoint_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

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


--
-- Data for Name: checkpoint_writes; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.checkpoint_writes VALUES ('cli__default__ef260e9aa3c673af240d17a2:expired', '', '1ed6882a-8cda-67fc-8002-a530fe9afe32', 'bdc028f9-a7ff-b162-9c23-d3d5a1871a1e', -3, '__interrupt__', 'msgpack', '\x91c801460293af6c616e6767726170682e7479706573a9496e7465727275707483a576616c756584a4636f6465a86239343332356536a4746f6f6ca9656469745f66696c65a9617267756d656e747383a470617468a9636172676f2e747874a86f6c645f74657874a473616c74a86e65775f74657874a3617368a474657874d9944d617920492072756e2060656469745f66696c6560207769746820746869733f0a0a6060606a736f6e0a7b0a202270617468223a2022636172676f2e747874222c0a20226f6c645f74657874223a202273616c74222c0a20226e65775f74657874223a2022617368220a7d0a6060600a0a416e73776572202f617070726f76652c206f72202f64656e79205b726561736f6e5d2ea26964d9203138303234663531633236626165393463626631636436396139366633343430af726573706f6e73655f736368656d61c0', '~__pregel_pull, tool_dispatch');
INSERT INTO public.checkpoint_writes VALUES ('cli__default__5b565a33b80b75dc462328a6:failed', '', '1ed6882a-bf9f-6deb-8001-11ebeb429aec', 'bdeeee99-c2a2-0c0e-0571-5f9dfaa8de2b', -1, '__error__', 'msgpack', '\xd9484d6f64656c52657175657374496e76616c696428276f70656e61692f686f7573652d6d6f64656c20616e737765726564203430303a207363726970746564206661696c7572652729', '~__pregel_pull, model_call');
INSERT INTO public.checkpoint_writes VALUES ('telegram__4242__12', '', '1ed6882b-0f23-6bab-8002-464fc0992948', 'ee276355-3fa8-3927-e54e-3b1d5a434961', -3, '__interrupt__', 'msgpack', '\x91c801480293af6c616e6767726170682e7479706573a9496e7465727275707483a576616c756584a4636f6465a83839636535636465a4746f6f6ca9656469745f66696c65a9617267756d656e747383a470617468a9636172676f2e747874a86f6c645f74657874a4776f6f6ca86e65775f74657874a473696c6ba474657874d9954d617920492072756e2060656469745f66696c6560207769746820746869733f0a0a6060606a736f6e0a7b0a202270617468223a2022636172676f2e747874222c0a20226f6c645f74657874223a2022776f6f6c222c0a20226e65775f74657874223a202273696c6b220a7d0a6060600a0a416e73776572202f617070726f76652c206f72202f64656e79205b726561736f6e5d2ea26964d9203233636631383462363436383066333265323530323266313737326435626238af726573706f6e73655f736368656d61c0', '~__pregel_pull, tool_dispatch');


--
-- Data for Name: checkpoints; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.checkpoints VALUES ('cli__default__ef260e9aa3c673af240d17a2:backlog', '', '1ed6882a-8b53-6d58-8002-5ebf3b0e47fd', '1ed6882a-8b26-6bfe-8001-70d418822420', NULL, '{"v": 4, "id": "1ed6882a-8b53-6d58-8002-5ebf3b0e47fd", "ts": "2022-11-20T03:23:10.384041+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.8361907745113802"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000003.0.11552764964947349"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.18880978559334682"}}, "channel_values": {"summary": ""}, "channel_versions": {"summary": "00000000000000000000000000000003.0.11552764964947349", "briefing": "00000000000000000000000000000004.0.9351026774319284", "messages": "00000000000000000000000000000004.0.9351026774319284", "__start__": "00000000000000000000000000000002.0.18880978559334682", "branch:to:model_call": "00000000000000000000000000000004.0.9351026774319284", "branch:to:context_build": "00000000000000000000000000000003.0.11552764964947349"}, "updated_channels": ["briefing", "messages"]}', '{"step": 2, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__ef260e9aa3c673af240d17a2:expired', '', '1ed6882a-8c35-6c70-bfff-85420864dba9', NULL, NULL, '{"v": 4, "id": "1ed6882a-8c35-6c70-bfff-85420864dba9", "ts": "2022-11-20T03:23:10.476589+00:00", "versions_seen": {"__input__": {}}, "channel_values": {}, "channel_versions": {"__start__": "00000000000000000000000000000001.0.438520348659571"}, "updated_channels": ["__start__"]}', '{"step": -1, "source": "input", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__ef260e9aa3c673af240d17a2:expired', '', '1ed6882a-8c37-6aac-8000-4beacff54138', '1ed6882a-8c35-6c70-bfff-85420864dba9', NULL, '{"v": 4, "id": "1ed6882a-8c37-6aac-8000-4beacff54138", "ts": "2022-11-20T03:23:10.477362+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.438520348659571"}}, "channel_values": {"branch:to:context_build": null}, "channel_versions": {"messages": "00000000000000000000000000000002.0.5771984941636666", "__start__": "00000000000000000000000000000002.0.5771984941636666", "branch:to:context_build": "00000000000000000000000000000002.0.5771984941636666"}, "updated_channels": ["branch:to:context_build", "messages"]}', '{"step": 0, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__ef260e9aa3c673af240d17a2:expired', '', '1ed6882a-8c64-67fb-8001-53fe43831fce', '1ed6882a-8c37-6aac-8000-4beacff54138', NULL, '{"v": 4, "id": "1ed6882a-8c64-67fb-8001-53fe43831fce", "ts": "2022-11-20T03:23:10.495701+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.438520348659571"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.5771984941636666"}}, "channel_values": {"summary": "", "branch:to:model_call": null}, "channel_versions": {"summary": "00000000000000000000000000000003.0.47969319475058436", "briefing": "00000000000000000000000000000003.0.47969319475058436", "messages": "00000000000000000000000000000002.0.5771984941636666", "__start__": "00000000000000000000000000000002.0.5771984941636666", "branch:to:model_call": "00000000000000000000000000000003.0.47969319475058436", "branch:to:context_build": "00000000000000000000000000000003.0.47969319475058436"}, "updated_channels": ["branch:to:model_call", "briefing", "summary"]}', '{"step": 1, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__ef260e9aa3c673af240d17a2:expired', '', '1ed6882a-8cda-67fc-8002-a530fe9afe32', '1ed6882a-8c64-67fb-8001-53fe43831fce', NULL, '{"v": 4, "id": "1ed6882a-8cda-67fc-8002-a530fe9afe32", "ts": "2022-11-20T03:23:10.544057+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.438520348659571"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000003.0.47969319475058436"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.5771984941636666"}}, "channel_values": {"summary": "", "branch:to:tool_dispatch": null}, "channel_versions": {"summary": "00000000000000000000000000000003.0.47969319475058436", "briefing": "00000000000000000000000000000004.0.4368020770669222", "messages": "00000000000000000000000000000004.0.4368020770669222", "__start__": "00000000000000000000000000000002.0.5771984941636666", "branch:to:model_call": "00000000000000000000000000000004.0.4368020770669222", "branch:to:context_build": "00000000000000000000000000000003.0.47969319475058436", "branch:to:tool_dispatch": "00000000000000000000000000000004.0.4368020770669222"}, "updated_channels": ["branch:to:tool_dispatch", "briefing", "messages"]}', '{"step": 2, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:tools', '', '1ed6882a-bbd3-6dac-8008-255fbd0e918a', '1ed6882a-bbba-67ff-8007-73e7cddc37e7', NULL, '{"v": 4, "id": "1ed6882a-bbd3-6dac-8008-255fbd0e918a", "ts": "2022-11-20T03:23:15.469644+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.38767584439627967"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000009.0.19843493055864247"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000008.0.32171155088416603"}, "tool_dispatch": {"branch:to:tool_dispatch": "00000000000000000000000000000007.0.12878215891738132"}}, "channel_values": {"summary": ""}, "channel_versions": {"summary": "00000000000000000000000000000003.0.08335562122812512", "briefing": "00000000000000000000000000000010.0.9563195479771279", "messages": "00000000000000000000000000000010.0.9563195479771279", "__start__": "00000000000000000000000000000002.0.37441984715212673", "branch:to:model_call": "00000000000000000000000000000010.0.9563195479771279", "branch:to:context_build": "00000000000000000000000000000009.0.19843493055864247", "branch:to:tool_dispatch": "00000000000000000000000000000008.0.32171155088416603"}, "updated_channels": ["briefing", "messages"]}', '{"step": 8, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:image', '', '1ed6882a-bcc3-68bc-8002-47152ddd7bdb', '1ed6882a-bcb3-6850-8001-bb1ff1c8b670', NULL, '{"v": 4, "id": "1ed6882a-bcc3-68bc-8002-47152ddd7bdb", "ts": "2022-11-20T03:23:15.567825+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.9301870330650788"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000003.0.9345938152036264"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.29797584335182303"}}, "channel_values": {"summary": ""}, "channel_versions": {"summary": "00000000000000000000000000000003.0.9345938152036264", "briefing": "00000000000000000000000000000004.0.07799990557378889", "messages": "00000000000000000000000000000004.0.07799990557378889", "__start__": "00000000000000000000000000000002.0.29797584335182303", "branch:to:model_call": "00000000000000000000000000000004.0.07799990557378889", "branch:to:context_build": "00000000000000000000000000000003.0.9345938152036264"}, "updated_channels": ["briefing", "messages"]}', '{"step": 2, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:archived', '', '1ed6882a-be41-6d04-8002-0783fed0e5a5', '1ed6882a-be35-6c8a-8001-7783ef168c80', NULL, '{"v": 4, "id": "1ed6882a-be41-6d04-8002-0783fed0e5a5", "ts": "2022-11-20T03:23:15.724401+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.3119242453825959"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000003.0.5691653259400027"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.938714293784795"}}, "channel_values": {"summary": ""}, "channel_versions": {"summary": "00000000000000000000000000000003.0.5691653259400027", "briefing": "00000000000000000000000000000004.0.9510552343027764", "messages": "00000000000000000000000000000004.0.9510552343027764", "__start__": "00000000000000000000000000000002.0.938714293784795", "branch:to:model_call": "00000000000000000000000000000004.0.9510552343027764", "branch:to:context_build": "00000000000000000000000000000003.0.5691653259400027"}, "updated_channels": ["briefing", "messages"]}', '{"step": 2, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:compacted', '', '1ed6882a-befc-65b4-8007-0d1cb9f06cd8', '1ed6882a-bef1-6878-8006-503c6fc10225', NULL, '{"v": 4, "id": "1ed6882a-befc-65b4-8007-0d1cb9f06cd8", "ts": "2022-11-20T03:23:15.800808+00:00", "versions_seen": {"compact": {}, "__input__": {}, "__start__": {"__start__": "00000000000000000000000000000006.0.4602524147774071"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000008.0.2956557760024924"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000007.0.04524193146923272"}}, "channel_values": {"summary": "They named the ship Ormen."}, "channel_versions": {"summary": "00000000000000000000000000000005.0.7747619660689911", "briefing": "00000000000000000000000000000009.0.8754521666149819", "messages": "00000000000000000000000000000009.0.8754521666149819", "__start__": "00000000000000000000000000000007.0.04524193146923272", "branch:to:model_call": "00000000000000000000000000000009.0.8754521666149819", "branch:to:context_build": "00000000000000000000000000000008.0.2956557760024924"}, "updated_channels": ["briefing", "messages"]}', '{"step": 7, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:chosen', '', '1ed6882a-bf68-64ba-8002-73a31b6a097b', '1ed6882a-bf5a-66b1-8001-1bb745b4fa0d', NULL, '{"v": 4, "id": "1ed6882a-bf68-64ba-8002-73a31b6a097b", "ts": "2022-11-20T03:23:15.845023+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.5289193935068791"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000003.0.20514380253832565"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.5495470079575694"}}, "channel_values": {"summary": ""}, "channel_versions": {"summary": "00000000000000000000000000000003.0.20514380253832565", "briefing": "00000000000000000000000000000004.0.4852910229919225", "messages": "00000000000000000000000000000004.0.4852910229919225", "__start__": "00000000000000000000000000000002.0.5495470079575694", "branch:to:model_call": "00000000000000000000000000000004.0.4852910229919225", "branch:to:context_build": "00000000000000000000000000000003.0.20514380253832565"}, "updated_channels": ["briefing", "messages"]}', '{"step": 2, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:failed', '', '1ed6882a-bf9f-6deb-8001-11ebeb429aec', '1ed6882a-bf96-603f-8000-8b30c90d4711', NULL, '{"v": 4, "id": "1ed6882a-bf9f-6deb-8001-11ebeb429aec", "ts": "2022-11-20T03:23:15.867786+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.6764143086287326"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.22449444366083737"}}, "channel_values": {"summary": "", "branch:to:model_call": null}, "channel_versions": {"summary": "00000000000000000000000000000003.0.597512226879505", "briefing": "00000000000000000000000000000003.0.597512226879505", "messages": "00000000000000000000000000000002.0.22449444366083737", "__start__": "00000000000000000000000000000002.0.22449444366083737", "branch:to:model_call": "00000000000000000000000000000003.0.597512226879505", "branch:to:context_build": "00000000000000000000000000000003.0.597512226879505"}, "updated_channels": ["branch:to:model_call", "briefing", "summary"]}', '{"step": 1, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:reasoning', '', '1ed6882a-bd71-6de4-8005-b52b43eee45a', '1ed6882a-bd67-6987-8004-f09057b115b6', NULL, '{"v": 4, "id": "1ed6882a-bd71-6de4-8005-b52b43eee45a", "ts": "2022-11-20T03:23:15.639229+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.9979572252704503"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000006.0.10758843842904342"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000005.0.09146524268230138"}, "tool_dispatch": {"branch:to:tool_dispatch": "00000000000000000000000000000004.0.22066111485233897"}}, "channel_values": {"summary": ""}, "channel_versions": {"summary": "00000000000000000000000000000003.0.6938956045469689", "briefing": "00000000000000000000000000000007.0.2215635857974808", "messages": "00000000000000000000000000000007.0.2215635857974808", "__start__": "00000000000000000000000000000002.0.6839831867227536", "branch:to:model_call": "00000000000000000000000000000007.0.2215635857974808", "branch:to:context_build": "00000000000000000000000000000006.0.10758843842904342", "branch:to:tool_dispatch": "00000000000000000000000000000005.0.09146524268230138"}, "updated_channels": ["briefing", "messages"]}', '{"step": 5, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('telegram__4242__12', '', '1ed6882b-0f05-6328-bfff-197a7c903e93', NULL, NULL, '{"v": 4, "id": "1ed6882b-0f05-6328-bfff-197a7c903e93", "ts": "2022-11-20T03:23:24.193043+00:00", "versions_seen": {"__input__": {}}, "channel_values": {}, "channel_versions": {"__start__": "00000000000000000000000000000001.0.0996230971407065"}, "updated_channels": ["__start__"]}', '{"step": -1, "source": "input", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('telegram__4242__12', '', '1ed6882b-0f23-6bab-8002-464fc0992948', '1ed6882b-0f12-60f7-8001-b77e150daa6f', NULL, '{"v": 4, "id": "1ed6882b-0f23-6bab-8002-464fc0992948", "ts": "2022-11-20T03:23:24.205545+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.0996230971407065"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000003.0.21321178523146622"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.1448696062829956"}}, "channel_values": {"summary": "", "branch:to:tool_dispatch": null}, "channel_versions": {"summary": "00000000000000000000000000000003.0.21321178523146622", "briefing": "00000000000000000000000000000004.0.5133882444237855", "messages": "00000000000000000000000000000004.0.5133882444237855", "__start__": "00000000000000000000000000000002.0.1448696062829956", "branch:to:model_call": "00000000000000000000000000000004.0.5133882444237855", "branch:to:context_build": "00000000000000000000000000000003.0.21321178523146622", "branch:to:tool_dispatch": "00000000000000000000000000000004.0.5133882444237855"}, "updated_channels": ["branch:to:tool_dispatch", "briefing", "messages"]}', '{"step": 2, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('telegram__4242__-100987', '', '1ed6882b-4eba-6238-8003-48bc96076db1', '1ed6882b-050a-6b48-8002-a0ba72c090ef', NULL, '{"v": 4, "id": "1ed6882b-4eba-6238-8003-48bc96076db1", "ts": "2022-11-20T03:23:30.873182+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.22945952819189364"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000003.0.9628888780849207"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.019476877957601668"}}, "channel_values": {"summary": ""}, "channel_versions": {"summary": "00000000000000000000000000000003.0.9628888780849207", "briefing": "00000000000000000000000000000004.0.4995640122738003", "messages": "00000000000000000000000000000004.0.4995640122738003", "__start__": "00000000000000000000000000000005.0.7856507811965342", "branch:to:model_call": "00000000000000000000000000000004.0.4995640122738003", "branch:to:context_build": "00000000000000000000000000000003.0.9628888780849207"}, "updated_channels": ["__start__"]}', '{"step": 3, "source": "input", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('telegram__4242__-100987', '', '1ed6882b-4ee8-6aea-8006-512934c99061', '1ed6882b-4ecc-60e2-8005-0fe4afb1307e', NULL, '{"v": 4, "id": "1ed6882b-4ee8-6aea-8006-512934c99061", "ts": "2022-11-20T03:23:30.892246+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000005.0.7856507811965342"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000007.0.8238369053418028"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000006.0.8712260153346119"}}, "channel_values": {"summary": "", "branch:to:tool_dispatch": null}, "channel_versions": {"summary": "00000000000000000000000000000003.0.9628888780849207", "briefing": "00000000000000000000000000000008.0.7287781494765521", "messages": "00000000000000000000000000000008.0.7287781494765521", "__start__": "00000000000000000000000000000006.0.8712260153346119", "branch:to:model_call": "00000000000000000000000000000008.0.7287781494765521", "branch:to:context_build": "00000000000000000000000000000007.0.8238369053418028", "branch:to:tool_dispatch": "00000000000000000000000000000008.0.7287781494765521"}, "updated_channels": ["branch:to:tool_dispatch", "briefing", "messages"]}', '{"step": 6, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('telegram__4242__-100987', '', '1ed6882b-050a-6b48-8002-a0ba72c090ef', '1ed6882b-04ef-63f3-8001-6856e4a7f28a', NULL, '{"v": 4, "id": "1ed6882b-050a-6b48-8002-a0ba72c090ef", "ts": "2022-11-20T03:23:23.146711+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.22945952819189364"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000003.0.9628888780849207"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.019476877957601668"}}, "channel_values": {"summary": ""}, "channel_versions": {"summary": "00000000000000000000000000000003.0.9628888780849207", "briefing": "00000000000000000000000000000004.0.4995640122738003", "messages": "00000000000000000000000000000004.0.4995640122738003", "__start__": "00000000000000000000000000000002.0.019476877957601668", "branch:to:model_call": "00000000000000000000000000000004.0.4995640122738003", "branch:to:context_build": "00000000000000000000000000000003.0.9628888780849207"}, "updated_channels": ["briefing", "messages"]}', '{"step": 2, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('telegram__4242__12', '', '1ed6882b-0f06-633d-8000-e53b79f085ca', '1ed6882b-0f05-6328-bfff-197a7c903e93', NULL, '{"v": 4, "id": "1ed6882b-0f06-633d-8000-e53b79f085ca", "ts": "2022-11-20T03:23:24.193454+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.0996230971407065"}}, "channel_values": {"branch:to:context_build": null}, "channel_versions": {"messages": "00000000000000000000000000000002.0.1448696062829956", "__start__": "00000000000000000000000000000002.0.1448696062829956", "branch:to:context_build": "00000000000000000000000000000002.0.1448696062829956"}, "updated_channels": ["branch:to:context_build", "messages"]}', '{"step": 0, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:reused:a843d0bc01f647e4aba9c974fdb3f9c5', '', '1ed6882a-c04b-64aa-8002-f4a070ab7cc8', '1ed6882a-c03f-6ca9-8001-ba13d534d3fe', NULL, '{"v": 4, "id": "1ed6882a-c04b-64aa-8002-f4a070ab7cc8", "ts": "2022-11-20T03:23:15.938000+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.043147047529125904"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000003.0.4612938109687359"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.666506472484225"}}, "channel_values": {"summary": ""}, "channel_versions": {"summary": "00000000000000000000000000000003.0.4612938109687359", "briefing": "00000000000000000000000000000004.0.39829075996523944", "messages": "00000000000000000000000000000004.0.39829075996523944", "__start__": "00000000000000000000000000000002.0.666506472484225", "branch:to:model_call": "00000000000000000000000000000004.0.39829075996523944", "branch:to:context_build": "00000000000000000000000000000003.0.4612938109687359"}, "updated_channels": ["briefing", "messages"]}', '{"step": 2, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('telegram__4242__12', '', '1ed6882b-0f12-60f7-8001-b77e150daa6f', '1ed6882b-0f06-633d-8000-e53b79f085ca', NULL, '{"v": 4, "id": "1ed6882b-0f12-60f7-8001-b77e150daa6f", "ts": "2022-11-20T03:23:24.198291+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.0996230971407065"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.1448696062829956"}}, "channel_values": {"summary": "", "branch:to:model_call": null}, "channel_versions": {"summary": "00000000000000000000000000000003.0.21321178523146622", "briefing": "00000000000000000000000000000003.0.21321178523146622", "messages": "00000000000000000000000000000002.0.1448696062829956", "__start__": "00000000000000000000000000000002.0.1448696062829956", "branch:to:model_call": "00000000000000000000000000000003.0.21321178523146622", "branch:to:context_build": "00000000000000000000000000000003.0.21321178523146622"}, "updated_channels": ["branch:to:model_call", "briefing", "summary"]}', '{"step": 1, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('telegram__4242__-100987', '', '1ed6882b-4ebb-605a-8004-7e9ba0fa10ba', '1ed6882b-4eba-6238-8003-48bc96076db1', NULL, '{"v": 4, "id": "1ed6882b-4ebb-605a-8004-7e9ba0fa10ba", "ts": "2022-11-20T03:23:30.873546+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000005.0.7856507811965342"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000003.0.9628888780849207"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.019476877957601668"}}, "channel_values": {"summary": "", "branch:to:context_build": null}, "channel_versions": {"summary": "00000000000000000000000000000003.0.9628888780849207", "briefing": "00000000000000000000000000000004.0.4995640122738003", "messages": "00000000000000000000000000000006.0.8712260153346119", "__start__": "00000000000000000000000000000006.0.8712260153346119", "branch:to:model_call": "00000000000000000000000000000004.0.4995640122738003", "branch:to:context_build": "00000000000000000000000000000006.0.8712260153346119"}, "updated_channels": ["branch:to:context_build", "messages"]}', '{"step": 4, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('telegram__4242__-100987', '', '1ed6882b-4ecc-60e2-8005-0fe4afb1307e', '1ed6882b-4ebb-605a-8004-7e9ba0fa10ba', NULL, '{"v": 4, "id": "1ed6882b-4ecc-60e2-8005-0fe4afb1307e", "ts": "2022-11-20T03:23:30.880521+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000005.0.7856507811965342"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000003.0.9628888780849207"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000006.0.8712260153346119"}}, "channel_values": {"summary": "", "branch:to:model_call": null}, "channel_versions": {"summary": "00000000000000000000000000000003.0.9628888780849207", "briefing": "00000000000000000000000000000007.0.8238369053418028", "messages": "00000000000000000000000000000006.0.8712260153346119", "__start__": "00000000000000000000000000000006.0.8712260153346119", "branch:to:model_call": "00000000000000000000000000000007.0.8238369053418028", "branch:to:context_build": "00000000000000000000000000000007.0.8238369053418028"}, "updated_channels": ["branch:to:model_call", "briefing"]}', '{"step": 5, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('aside__subagent-48e588be__cli__default__5b565a33b80b75dc462328a6:background', '', '1ed6882b-4f26-62dd-bfff-707311b19751', NULL, NULL, '{"v": 4, "id": "1ed6882b-4f26-62dd-bfff-707311b19751", "ts": "2022-11-20T03:23:30.917439+00:00", "versions_seen": {"__input__": {}}, "channel_values": {}, "channel_versions": {"__start__": "00000000000000000000000000000001.0.6808204368706128"}, "updated_channels": ["__start__"]}', '{"step": -1, "source": "input", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__default', '', '1ed6882b-4733-65ba-8006-bcabd20ba47a', '1ed6882b-4714-6216-8005-8c86c6f7d175', NULL, '{"v": 4, "id": "1ed6882b-4733-65ba-8006-bcabd20ba47a", "ts": "2022-11-20T03:23:30.083967+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000005.0.7408716294690239"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000007.0.4262663039511265"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000006.0.42581205598919414"}}, "channel_values": {"summary": ""}, "channel_versions": {"summary": "00000000000000000000000000000003.0.423886146951572", "briefing": "00000000000000000000000000000008.0.6254798853334255", "messages": "00000000000000000000000000000008.0.6254798853334255", "__start__": "00000000000000000000000000000006.0.42581205598919414", "branch:to:model_call": "00000000000000000000000000000008.0.6254798853334255", "branch:to:context_build": "00000000000000000000000000000007.0.4262663039511265"}, "updated_channels": ["briefing", "messages"]}', '{"step": 6, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('telegram__4242__-100987', '', '1ed6882b-4f0f-6a47-8007-eb0998c0f33f', '1ed6882b-4ee8-6aea-8006-512934c99061', NULL, '{"v": 4, "id": "1ed6882b-4f0f-6a47-8007-eb0998c0f33f", "ts": "2022-11-20T03:23:30.908204+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000005.0.7856507811965342"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000007.0.8238369053418028"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000006.0.8712260153346119"}, "tool_dispatch": {"branch:to:tool_dispatch": "00000000000000000000000000000008.0.7287781494765521"}}, "channel_values": {"summary": "", "branch:to:context_build": null}, "channel_versions": {"summary": "00000000000000000000000000000003.0.9628888780849207", "briefing": "00000000000000000000000000000008.0.7287781494765521", "messages": "00000000000000000000000000000009.0.28315940743606816", "__start__": "00000000000000000000000000000006.0.8712260153346119", "branch:to:model_call": "00000000000000000000000000000008.0.7287781494765521", "branch:to:context_build": "00000000000000000000000000000009.0.28315940743606816", "branch:to:tool_dispatch": "00000000000000000000000000000009.0.28315940743606816"}, "updated_channels": ["branch:to:context_build", "messages"]}', '{"step": 7, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('telegram__4242__-100987', '', '1ed6882b-4f4f-62a0-8009-1200ce2b0ac8', '1ed6882b-4f1d-6bbf-8008-c25a49cf5c88', NULL, '{"v": 4, "id": "1ed6882b-4f4f-62a0-8009-1200ce2b0ac8", "ts": "2022-11-20T03:23:30.934222+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000005.0.7856507811965342"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000010.0.14415158498628167"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000009.0.28315940743606816"}, "tool_dispatch": {"branch:to:tool_dispatch": "00000000000000000000000000000008.0.7287781494765521"}}, "channel_values": {"summary": "", "branch:to:tool_dispatch": null}, "channel_versions": {"summary": "00000000000000000000000000000003.0.9628888780849207", "briefing": "00000000000000000000000000000011.0.7804840637467092", "messages": "00000000000000000000000000000011.0.7804840637467092", "__start__": "00000000000000000000000000000006.0.8712260153346119", "branch:to:model_call": "00000000000000000000000000000011.0.7804840637467092", "branch:to:context_build": "00000000000000000000000000000010.0.14415158498628167", "branch:to:tool_dispatch": "00000000000000000000000000000011.0.7804840637467092"}, "updated_channels": ["branch:to:tool_dispatch", "briefing", "messages"]}', '{"step": 9, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:steered', '', '1ed6882b-4ff3-6e58-bfff-73ca023d82dd', NULL, NULL, '{"v": 4, "id": "1ed6882b-4ff3-6e58-bfff-73ca023d82dd", "ts": "2022-11-20T03:23:31.001701+00:00", "versions_seen": {"__input__": {}}, "channel_values": {}, "channel_versions": {"__start__": "00000000000000000000000000000001.0.7088224281357203"}, "updated_channels": ["__start__"]}', '{"step": -1, "source": "input", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:steered', '', '1ed6882b-4ff5-6f72-8000-c627543b9619', '1ed6882b-4ff3-6e58-bfff-73ca023d82dd', NULL, '{"v": 4, "id": "1ed6882b-4ff5-6f72-8000-c627543b9619", "ts": "2022-11-20T03:23:31.002546+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.7088224281357203"}}, "channel_values": {"branch:to:context_build": null}, "channel_versions": {"messages": "00000000000000000000000000000002.0.4406881700444194", "__start__": "00000000000000000000000000000002.0.4406881700444194", "branch:to:context_build": "00000000000000000000000000000002.0.4406881700444194"}, "updated_channels": ["branch:to:context_build", "messages"]}', '{"step": 0, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('telegram__4242__-100987', '', '1ed6882b-4f1d-6bbf-8008-c25a49cf5c88', '1ed6882b-4f0f-6a47-8007-eb0998c0f33f', NULL, '{"v": 4, "id": "1ed6882b-4f1d-6bbf-8008-c25a49cf5c88", "ts": "2022-11-20T03:23:30.913977+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000005.0.7856507811965342"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000007.0.8238369053418028"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000009.0.28315940743606816"}, "tool_dispatch": {"branch:to:tool_dispatch": "00000000000000000000000000000008.0.7287781494765521"}}, "channel_values": {"summary": "", "branch:to:model_call": null}, "channel_versions": {"summary": "00000000000000000000000000000003.0.9628888780849207", "briefing": "00000000000000000000000000000010.0.14415158498628167", "messages": "00000000000000000000000000000009.0.28315940743606816", "__start__": "00000000000000000000000000000006.0.8712260153346119", "branch:to:model_call": "00000000000000000000000000000010.0.14415158498628167", "branch:to:context_build": "00000000000000000000000000000010.0.14415158498628167", "branch:to:tool_dispatch": "00000000000000000000000000000009.0.28315940743606816"}, "updated_channels": ["branch:to:model_call", "briefing"]}', '{"step": 8, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('aside__subagent-48e588be__cli__default__5b565a33b80b75dc462328a6:background', '', '1ed6882b-4f26-6fb5-8000-d990592b2bc7', '1ed6882b-4f26-62dd-bfff-707311b19751', NULL, '{"v": 4, "id": "1ed6882b-4f26-6fb5-8000-d990592b2bc7", "ts": "2022-11-20T03:23:30.917767+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.6808204368706128"}}, "channel_values": {"branch:to:context_build": null}, "channel_versions": {"messages": "00000000000000000000000000000002.0.17021194891810476", "__start__": "00000000000000000000000000000002.0.17021194891810476", "branch:to:context_build": "00000000000000000000000000000002.0.17021194891810476"}, "updated_channels": ["branch:to:context_build", "messages"]}', '{"step": 0, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:waiting', '', '1ed6882b-4fe7-6fce-bfff-a7b36cbce954', NULL, NULL, '{"v": 4, "id": "1ed6882b-4fe7-6fce-bfff-a7b36cbce954", "ts": "2022-11-20T03:23:30.996818+00:00", "versions_seen": {"__input__": {}}, "channel_values": {}, "channel_versions": {"__start__": "00000000000000000000000000000001.0.15388444985106164"}, "updated_channels": ["__start__"]}', '{"step": -1, "source": "input", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:steered', '', '1ed6882b-5016-6588-8001-d1df56790c0d', '1ed6882b-4ff5-6f72-8000-c627543b9619', NULL, '{"v": 4, "id": "1ed6882b-5016-6588-8001-d1df56790c0d", "ts": "2022-11-20T03:23:31.015806+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.7088224281357203"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.4406881700444194"}}, "channel_values": {"summary": "", "branch:to:model_call": null}, "channel_versions": {"summary": "00000000000000000000000000000003.0.0857704333120144", "briefing": "00000000000000000000000000000003.0.0857704333120144", "messages": "00000000000000000000000000000002.0.4406881700444194", "__start__": "00000000000000000000000000000002.0.4406881700444194", "branch:to:model_call": "00000000000000000000000000000003.0.0857704333120144", "branch:to:context_build": "00000000000000000000000000000003.0.0857704333120144"}, "updated_channels": ["branch:to:model_call", "briefing", "summary"]}', '{"step": 1, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:steered', '', '1ed6882b-5030-63ec-8002-f247c9988386', '1ed6882b-5016-6588-8001-d1df56790c0d', NULL, '{"v": 4, "id": "1ed6882b-5030-63ec-8002-f247c9988386", "ts": "2022-11-20T03:23:31.026415+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.7088224281357203"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000003.0.0857704333120144"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.4406881700444194"}}, "channel_values": {"summary": "", "branch:to:tool_dispatch": null}, "channel_versions": {"summary": "00000000000000000000000000000003.0.0857704333120144", "briefing": "00000000000000000000000000000004.0.2104889664300872", "messages": "00000000000000000000000000000004.0.2104889664300872", "__start__": "00000000000000000000000000000002.0.4406881700444194", "branch:to:model_call": "00000000000000000000000000000004.0.2104889664300872", "branch:to:context_build": "00000000000000000000000000000003.0.0857704333120144", "branch:to:tool_dispatch": "00000000000000000000000000000004.0.2104889664300872"}, "updated_channels": ["branch:to:tool_dispatch", "briefing", "messages"]}', '{"step": 2, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:waiting', 'subagent:2e5d7964-538d-d546-54c7-6e828f555251', '1ed6882b-506c-6407-bfff-2ded208f456a', NULL, NULL, '{"v": 4, "id": "1ed6882b-506c-6407-bfff-2ded208f456a", "ts": "2022-11-20T03:23:31.050997+00:00", "versions_seen": {"__input__": {}}, "channel_values": {}, "channel_versions": {"__start__": "00000000000000000000000000000001.0.9702829355921163"}, "updated_channels": ["__start__"]}', '{"step": -1, "source": "input", "parents": {"": "1ed6882b-503f-63d0-8003-436535f3055b"}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:background', '', '1ed6882b-4f37-6ddb-8005-a586f8cdbf59', '1ed6882b-4f1b-616a-8004-8ee8e5d47cc7', NULL, '{"v": 4, "id": "1ed6882b-4f37-6ddb-8005-a586f8cdbf59", "ts": "2022-11-20T03:23:30.924681+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.922911075869772"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000006.0.9174952381952473"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000005.0.073031525512542"}, "tool_dispatch": {"branch:to:tool_dispatch": "00000000000000000000000000000004.0.15311159045442846"}}, "channel_values": {"summary": ""}, "channel_versions": {"summary": "00000000000000000000000000000003.0.6341294310543845", "briefing": "00000000000000000000000000000007.0.3043831130705944", "messages": "00000000000000000000000000000007.0.3043831130705944", "__start__": "00000000000000000000000000000002.0.9287735589760386", "branch:to:model_call": "00000000000000000000000000000007.0.3043831130705944", "branch:to:context_build": "00000000000000000000000000000006.0.9174952381952473", "branch:to:tool_dispatch": "00000000000000000000000000000005.0.073031525512542"}, "updated_channels": ["briefing", "messages"]}', '{"step": 5, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('aside__subagent-48e588be__cli__default__5b565a33b80b75dc462328a6:background', '', '1ed6882b-4f45-6304-8001-0a23f600d5f0', '1ed6882b-4f26-6fb5-8000-d990592b2bc7', NULL, '{"v": 4, "id": "1ed6882b-4f45-6304-8001-0a23f600d5f0", "ts": "2022-11-20T03:23:30.930134+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.6808204368706128"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.17021194891810476"}}, "channel_values": {"summary": "", "branch:to:model_call": null}, "channel_versions": {"summary": "00000000000000000000000000000003.0.641950895341891", "briefing": "00000000000000000000000000000003.0.641950895341891", "messages": "00000000000000000000000000000002.0.17021194891810476", "__start__": "00000000000000000000000000000002.0.17021194891810476", "branch:to:model_call": "00000000000000000000000000000003.0.641950895341891", "branch:to:context_build": "00000000000000000000000000000003.0.641950895341891"}, "updated_channels": ["branch:to:model_call", "briefing", "summary"]}', '{"step": 1, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('aside__subagent-48e588be__cli__default__5b565a33b80b75dc462328a6:background', '', '1ed6882b-4f74-604e-8002-1bfa58d5b710', '1ed6882b-4f45-6304-8001-0a23f600d5f0', NULL, '{"v": 4, "id": "1ed6882b-4f74-604e-8002-1bfa58d5b710", "ts": "2022-11-20T03:23:30.949316+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.6808204368706128"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000003.0.641950895341891"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.17021194891810476"}}, "channel_values": {"summary": "", "branch:to:tool_dispatch": null}, "channel_versions": {"summary": "00000000000000000000000000000003.0.641950895341891", "briefing": "00000000000000000000000000000004.0.014169554127697825", "messages": "00000000000000000000000000000004.0.014169554127697825", "__start__": "00000000000000000000000000000002.0.17021194891810476", "branch:to:model_call": "00000000000000000000000000000004.0.014169554127697825", "branch:to:context_build": "00000000000000000000000000000003.0.641950895341891", "branch:to:tool_dispatch": "00000000000000000000000000000004.0.014169554127697825"}, "updated_channels": ["branch:to:tool_dispatch", "briefing", "messages"]}', '{"step": 2, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:waiting', '', '1ed6882b-4fe9-6256-8000-d57bfd9cf0f8', '1ed6882b-4fe7-6fce-bfff-a7b36cbce954', NULL, '{"v": 4, "id": "1ed6882b-4fe9-6256-8000-d57bfd9cf0f8", "ts": "2022-11-20T03:23:30.997294+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.15388444985106164"}}, "channel_values": {"branch:to:context_build": null}, "channel_versions": {"messages": "00000000000000000000000000000002.0.042894025268386926", "__start__": "00000000000000000000000000000002.0.042894025268386926", "branch:to:context_build": "00000000000000000000000000000002.0.042894025268386926"}, "updated_channels": ["branch:to:context_build", "messages"]}', '{"step": 0, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:waiting', '', '1ed6882b-5035-619a-8002-c7b80c020d54', '1ed6882b-501a-6044-8001-39ef789aafae', NULL, '{"v": 4, "id": "1ed6882b-5035-619a-8002-c7b80c020d54", "ts": "2022-11-20T03:23:31.028405+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.15388444985106164"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000003.0.24918284997323958"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.042894025268386926"}}, "channel_values": {"summary": "", "branch:to:tool_dispatch": null}, "channel_versions": {"summary": "00000000000000000000000000000003.0.24918284997323958", "briefing": "00000000000000000000000000000004.0.2488228678542992", "messages": "00000000000000000000000000000004.0.2488228678542992", "__start__": "00000000000000000000000000000002.0.042894025268386926", "branch:to:model_call": "00000000000000000000000000000004.0.2488228678542992", "branch:to:context_build": "00000000000000000000000000000003.0.24918284997323958", "branch:to:tool_dispatch": "00000000000000000000000000000004.0.2488228678542992"}, "updated_channels": ["branch:to:tool_dispatch", "briefing", "messages"]}', '{"step": 2, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:waiting', 'subagent:2e5d7964-538d-d546-54c7-6e828f555251', '1ed6882b-5078-6ce9-8001-1cb9da437d68', '1ed6882b-506d-6249-8000-79fa0cfc8378', NULL, '{"v": 4, "id": "1ed6882b-5078-6ce9-8001-1cb9da437d68", "ts": "2022-11-20T03:23:31.056138+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.9702829355921163"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.5417734517922699"}}, "channel_values": {"summary": "", "branch:to:model_call": null}, "channel_versions": {"summary": "00000000000000000000000000000003.0.6817056565364922", "briefing": "00000000000000000000000000000003.0.6817056565364922", "messages": "00000000000000000000000000000003.0.6817056565364922", "__start__": "00000000000000000000000000000002.0.5417734517922699", "branch:to:model_call": "00000000000000000000000000000003.0.6817056565364922", "branch:to:context_build": "00000000000000000000000000000003.0.6817056565364922"}, "updated_channels": ["branch:to:model_call", "briefing", "messages", "summary"]}', '{"step": 1, "source": "loop", "parents": {"": "1ed6882b-503f-63d0-8003-436535f3055b"}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:waiting', '', '1ed6882b-501a-6044-8001-39ef789aafae', '1ed6882b-4fe9-6256-8000-d57bfd9cf0f8', NULL, '{"v": 4, "id": "1ed6882b-501a-6044-8001-39ef789aafae", "ts": "2022-11-20T03:23:31.017311+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.15388444985106164"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.042894025268386926"}}, "channel_values": {"summary": "", "branch:to:model_call": null}, "channel_versions": {"summary": "00000000000000000000000000000003.0.24918284997323958", "briefing": "00000000000000000000000000000003.0.24918284997323958", "messages": "00000000000000000000000000000002.0.042894025268386926", "__start__": "00000000000000000000000000000002.0.042894025268386926", "branch:to:model_call": "00000000000000000000000000000003.0.24918284997323958", "branch:to:context_build": "00000000000000000000000000000003.0.24918284997323958"}, "updated_channels": ["branch:to:model_call", "briefing", "summary"]}', '{"step": 1, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:waiting', '', '1ed6882b-503f-63d0-8003-436535f3055b', '1ed6882b-5035-619a-8002-c7b80c020d54', NULL, '{"v": 4, "id": "1ed6882b-503f-63d0-8003-436535f3055b", "ts": "2022-11-20T03:23:31.032557+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.15388444985106164"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000003.0.24918284997323958"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.042894025268386926"}, "tool_dispatch": {"branch:to:tool_dispatch": "00000000000000000000000000000004.0.2488228678542992"}}, "channel_values": {"summary": ""}, "channel_versions": {"summary": "00000000000000000000000000000003.0.24918284997323958", "briefing": "00000000000000000000000000000004.0.2488228678542992", "messages": "00000000000000000000000000000005.0.20081525725809757", "__start__": "00000000000000000000000000000002.0.042894025268386926", "__pregel_tasks": "00000000000000000000000000000005.0.20081525725809757", "branch:to:model_call": "00000000000000000000000000000004.0.2488228678542992", "branch:to:context_build": "00000000000000000000000000000003.0.24918284997323958", "branch:to:tool_dispatch": "00000000000000000000000000000005.0.20081525725809757"}, "updated_channels": ["__pregel_tasks", "messages"]}', '{"step": 3, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:waiting', 'subagent:2e5d7964-538d-d546-54c7-6e828f555251', '1ed6882b-506d-6249-8000-79fa0cfc8378', '1ed6882b-506c-6407-bfff-2ded208f456a', NULL, '{"v": 4, "id": "1ed6882b-506d-6249-8000-79fa0cfc8378", "ts": "2022-11-20T03:23:31.051362+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.9702829355921163"}}, "channel_values": {"branch:to:context_build": null}, "channel_versions": {"messages": "00000000000000000000000000000002.0.5417734517922699", "__start__": "00000000000000000000000000000002.0.5417734517922699", "branch:to:context_build": "00000000000000000000000000000002.0.5417734517922699"}, "updated_channels": ["branch:to:context_build", "messages"]}', '{"step": 0, "source": "loop", "parents": {"": "1ed6882b-503f-63d0-8003-436535f3055b"}}');
INSERT INTO public.checkpoints VALUES ('cli__default__5b565a33b80b75dc462328a6:waiting', 'subagent:2e5d7964-538d-d546-54c7-6e828f555251', '1ed6882b-5089-649d-8002-39d837ac5a2d', '1ed6882b-5078-6ce9-8001-1cb9da437d68', NULL, '{"v": 4, "id": "1ed6882b-5089-649d-8002-39d837ac5a2d", "ts": "2022-11-20T03:23:31.062887+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.9702829355921163"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000003.0.6817056565364922"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000002.0.5417734517922699"}}, "channel_values": {"summary": "", "branch:to:tool_dispatch": null}, "channel_versions": {"summary": "00000000000000000000000000000003.0.6817056565364922", "briefing": "00000000000000000000000000000004.0.1830498302435537", "messages": "00000000000000000000000000000004.0.1830498302435537", "__start__": "00000000000000000000000000000002.0.5417734517922699", "branch:to:model_call": "00000000000000000000000000000004.0.1830498302435537", "branch:to:context_build": "00000000000000000000000000000003.0.6817056565364922", "branch:to:tool_dispatch": "00000000000000000000000000000004.0.1830498302435537"}, "updated_channels": ["branch:to:tool_dispatch", "briefing", "messages"]}', '{"step": 2, "source": "loop", "parents": {"": "1ed6882b-503f-63d0-8003-436535f3055b"}}');
INSERT INTO public.checkpoints VALUES ('telegram__4242__11', '', '1ed6882b-513e-68af-8010-703391868ba4', '1ed6882b-5127-6cd2-800f-82cedbf7997e', NULL, '{"v": 4, "id": "1ed6882b-513e-68af-8010-703391868ba4", "ts": "2022-11-20T03:23:31.137129+00:00", "versions_seen": {"__input__": {}, "__start__": {"__start__": "00000000000000000000000000000012.0.09795403636933886"}, "model_call": {"branch:to:model_call": "00000000000000000000000000000017.0.41953458126251353"}, "context_build": {"branch:to:context_build": "00000000000000000000000000000016.0.15544154672079125"}, "tool_dispatch": {"branch:to:tool_dispatch": "00000000000000000000000000000015.0.8639926651372588"}}, "channel_values": {"summary": ""}, "channel_versions": {"summary": "00000000000000000000000000000003.0.8458910657337306", "briefing": "00000000000000000000000000000018.0.7542663223838255", "messages": "00000000000000000000000000000018.0.7542663223838255", "__start__": "00000000000000000000000000000013.0.8634440359539087", "branch:to:model_call": "00000000000000000000000000000018.0.7542663223838255", "branch:to:context_build": "00000000000000000000000000000017.0.41953458126251353", "branch:to:tool_dispatch": "00000000000000000000000000000016.0.15544154672079125"}, "updated_channels": ["briefing", "messages"]}', '{"step": 16, "source": "loop", "parents": {}}');


--
-- Data for Name: claims; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.claims VALUES ('telegram__4242__-100987', '8c1f1a7e0a3c4bc6b624b9dd70404acb:2:0', '{"text":"(no output)","failed":false,"images":[],"post":null,"delegated":false}');
INSERT INTO public.claims VALUES ('telegram__4242__-100987', '8c1f1a7e0a3c4bc6b624b9dd70404acb:4:1', NULL);
INSERT INTO public.claims VALUES ('aside__subagent-48e588be__cli__default__5b565a33b80b75dc462328a6:background', '8468c6055bd04260998796dab357edbb:2:0', NULL);
INSERT INTO public.claims VALUES ('telegram__4242__-100987', '8c1f1a7e0a3c4bc6b624b9dd70404acb:4:0', '{"text":"the mate is paid\n","failed":false,"images":[],"post":null,"delegated":false}');
INSERT INTO public.claims VALUES ('cli__default__5b565a33b80b75dc462328a6:steered', '48d45325769b4f8abecf67ea2a89cb56:2:0', NULL);
INSERT INTO public.claims VALUES ('cli__default__5b565a33b80b75dc462328a6:waiting', 'efcf968a133f4132a80f35880350dd27:2:call_c1f931013f02477986c4:2:0', NULL);


--
-- Data for Name: daily_usage; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.daily_usage VALUES ('2022-11-20', 'cli:ann', 'openai/house-model', 'chat', 3, 3772, 100, 3, 3775, 0.003778, 0);
INSERT INTO public.daily_usage VALUES ('2022-11-20', 'cli:anonymous', 'openai/house-model', 'compaction', 1, 148, 0, 1, 149, 0.00015, 0);
INSERT INTO public.daily_usage VALUES ('2022-11-20', 'cli:anonymous', 'openai/small-model', 'chat', 1, 1137, 0, 1, 1138, 0, 1);
INSERT INTO public.daily_usage VALUES ('2022-11-20', 'telegram:12', 'openai/house-model', 'chat', 1, 1217, 0, 1, 1218, 0.001219, 0);
INSERT INTO public.daily_usage VALUES ('2022-11-20', 'cli:user', 'openai/house-model', 'chat', 1, 1217, 0, 1, 1218, 0.001219, 0);
INSERT INTO public.daily_usage VALUES ('2022-11-20', 'cli:user', 'openai/house-model', 'cron', 1, 1301, 0, 1, 1302, 0.001303, 0);
INSERT INTO public.daily_usage VALUES ('2022-11-20', 'cli:anonymous', 'openai/house-model', 'chat', 15, 18933, 0, 15, 18948, 0.018963, 0);
INSERT INTO public.daily_usage VALUES ('2022-11-20', 'cli:anonymous', 'openai/house-model', 'subagent', 2, 1861, 0, 2, 1863, 0.001865, 0);
INSERT INTO public.daily_usage VALUES ('2022-11-20', 'telegram:11', 'openai/house-model', 'chat', 8, 11054, 0, 8, 11062, 0.011069999999999998, 0);


--
-- Data for Name: endings; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.endings VALUES ('8bd0ac62216843e9877105141fecff09', '{"status":"answered","text":"ok","response_id":"8bd0ac62216843e9877105141fecff09","usage":{"prompt_tokens":1930,"completion_tokens":1,"total_tokens":1931,"cache_read_input_tokens":0},"iterations":1,"tools_used":[],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:10.391027+00');
INSERT INTO public.endings VALUES ('3ae4adbfe04343a0b23b8dff95de1261', '{"status":"paused","text":"May I run `edit_file` with this?\n\n```json\n{\n \"path\": \"cargo.txt\",\n \"old_text\": \"salt\",\n \"new_text\": \"ash\"\n}\n```\n\nAnswer /approve, or /deny [reason].","response_id":null,"usage":{"prompt_tokens":1929,"completion_tokens":1,"total_tokens":1930,"cache_read_input_tokens":0},"iterations":1,"tools_used":[],"approval":"b94325e6","type":"turn_ended"}', '2022-11-20 03:23:10.552423+00');
INSERT INTO public.endings VALUES ('cb1fc4a147204073ab6b74c7e1ba9098', '{"status":"answered","text":"The list is written.","response_id":"cb1fc4a147204073ab6b74c7e1ba9098","usage":{"prompt_tokens":3772,"completion_tokens":3,"total_tokens":3775,"cache_read_input_tokens":100},"iterations":3,"tools_used":["write_file","read_file","read_file","list_dir"],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:15.479478+00');
INSERT INTO public.endings VALUES ('c5b1311c0f7f49648a595c655ee18c34', '{"status":"answered","text":"A dot.","response_id":"c5b1311c0f7f49648a595c655ee18c34","usage":{"prompt_tokens":1193,"completion_tokens":1,"total_tokens":1194,"cache_read_input_tokens":0},"iterations":1,"tools_used":[],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:15.56949+00');
INSERT INTO public.endings VALUES ('4b194123ef4e4aef80a59dd820996e53', '{"status":"answered","text":"Go west.","response_id":"4b194123ef4e4aef80a59dd820996e53","usage":{"prompt_tokens":2406,"completion_tokens":2,"total_tokens":2408,"cache_read_input_tokens":0},"iterations":2,"tools_used":["list_dir"],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:15.640741+00');
INSERT INTO public.endings VALUES ('8fb8a772db5642479eb9c98087201cbd', '{"status":"answered","text":"Noted.","response_id":"8fb8a772db5642479eb9c98087201cbd","usage":{"prompt_tokens":1139,"completion_tokens":1,"total_tokens":1140,"cache_read_input_tokens":0},"iterations":1,"tools_used":[],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:15.674178+00');
INSERT INTO public.endings VALUES ('a02d7f81031b4064b44ed541ff67ec1b', '{"status":"answered","text":"Started a new conversation. The old one is in the archive, and the workspace is unchanged.","response_id":null,"usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0,"cache_read_input_tokens":0},"iterations":0,"tools_used":[],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:15.696137+00');
INSERT INTO public.endings VALUES ('5cabc5b23d124280811a509d8cb34903', '{"status":"answered","text":"ok","response_id":"5cabc5b23d124280811a509d8cb34903","usage":{"prompt_tokens":1136,"completion_tokens":1,"total_tokens":1137,"cache_read_input_tokens":0},"iterations":1,"tools_used":[],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:15.725962+00');
INSERT INTO public.endings VALUES ('40d9880a7d354309a8b49abc87d0d1a2', '{"status":"answered","text":"A good name.","response_id":"40d9880a7d354309a8b49abc87d0d1a2","usage":{"prompt_tokens":1139,"completion_tokens":1,"total_tokens":1140,"cache_read_input_tokens":0},"iterations":1,"tools_used":[],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:15.754536+00');
INSERT INTO public.endings VALUES ('f8b4cc2978e0481981a4e26702abf749', '{"status":"answered","text":"Replaced 2 messages with a summary. The transcript still has them all.","response_id":null,"usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0,"cache_read_input_tokens":0},"iterations":0,"tools_used":[],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:15.778793+00');
INSERT INTO public.endings VALUES ('942e0a06c50b485184b26f431c1e91a8', '{"status":"answered","text":"ok","response_id":"942e0a06c50b485184b26f431c1e91a8","usage":{"prompt_tokens":1154,"completion_tokens":1,"total_tokens":1155,"cache_read_input_tokens":0},"iterations":1,"tools_used":[],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:15.802229+00');
INSERT INTO public.endings VALUES ('b8850acc51314cd28f268eed85e055a7', '{"status":"answered","text":"This conversation now uses small (openai/small-model).","response_id":null,"usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0,"cache_read_input_tokens":0},"iterations":0,"tools_used":[],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:15.819924+00');
INSERT INTO public.endings VALUES ('1bbd8312de404d94a3aa9781d8434c55', '{"status":"answered","text":"ok","response_id":"1bbd8312de404d94a3aa9781d8434c55","usage":{"prompt_tokens":1137,"completion_tokens":1,"total_tokens":1138,"cache_read_input_tokens":0},"iterations":1,"tools_used":[],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:15.846504+00');
INSERT INTO public.endings VALUES ('2a721022ce364f4db32d36bf5a24cb42', '{"status":"failed","text":"openai/house-model answered 400: scripted failure","response_id":null,"usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0,"cache_read_input_tokens":0},"iterations":0,"tools_used":[],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:15.873708+00');
INSERT INTO public.endings VALUES ('aefe3dfc75b14560ab25aabdecb998bd', '{"status":"answered","text":"ok","response_id":"aefe3dfc75b14560ab25aabdecb998bd","usage":{"prompt_tokens":1136,"completion_tokens":1,"total_tokens":1137,"cache_read_input_tokens":0},"iterations":1,"tools_used":[],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:15.901693+00');
INSERT INTO public.endings VALUES ('201dfb8fdd424ceeb91060a0451e8855', '{"status":"answered","text":"ok","response_id":"201dfb8fdd424ceeb91060a0451e8855","usage":{"prompt_tokens":1136,"completion_tokens":1,"total_tokens":1137,"cache_read_input_tokens":0},"iterations":1,"tools_used":[],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:15.939542+00');
INSERT INTO public.endings VALUES ('a52b68bf65514d85b9279b843e7e9449', '{"status":"answered","text":"A dot.","response_id":"a52b68bf65514d85b9279b843e7e9449","usage":{"prompt_tokens":1278,"completion_tokens":1,"total_tokens":1279,"cache_read_input_tokens":0},"iterations":1,"tools_used":[],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:15.977569+00');
INSERT INTO public.endings VALUES ('09f6db9de8504d559eb07a9201c7a344', '{"status":"answered","text":"Both are set.","response_id":"09f6db9de8504d559eb07a9201c7a344","usage":{"prompt_tokens":2822,"completion_tokens":2,"total_tokens":2824,"cache_read_input_tokens":0},"iterations":2,"tools_used":["cron","cron"],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:17.077095+00');
INSERT INTO public.endings VALUES ('f5efd227b95348ee952ad0b1e471282c', '{"status":"answered","text":"This reply was refused for good.","response_id":"f5efd227b95348ee952ad0b1e471282c","usage":{"prompt_tokens":1217,"completion_tokens":1,"total_tokens":1218,"cache_read_input_tokens":0},"iterations":1,"tools_used":[],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:23.150777+00');
INSERT INTO public.endings VALUES ('cc3dc04ffac946198cdbe56bab1bf722', '{"status":"paused","text":"May I run `edit_file` with this?\n\n```json\n{\n \"path\": \"cargo.txt\",\n \"old_text\": \"wool\",\n \"new_text\": \"silk\"\n}\n```\n\nAnswer /approve, or /deny [reason].","response_id":null,"usage":{"prompt_tokens":1217,"completion_tokens":1,"total_tokens":1218,"cache_read_input_tokens":0},"iterations":1,"tools_used":[],"approval":"89ce5cde","type":"turn_ended"}', '2022-11-20 03:23:24.210549+00');
INSERT INTO public.endings VALUES ('5b51852d7d7b4a4c9099dc87a3478f82', '{"status":"answered","text":"ok","response_id":"5b51852d7d7b4a4c9099dc87a3478f82","usage":{"prompt_tokens":1217,"completion_tokens":1,"total_tokens":1218,"cache_read_input_tokens":0},"iterations":1,"tools_used":[],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:26.863493+00');
INSERT INTO public.endings VALUES ('2b417a1475904f449236ec502e938bfe', '{"status":"answered","text":"ok","response_id":"2b417a1475904f449236ec502e938bfe","usage":{"prompt_tokens":1301,"completion_tokens":1,"total_tokens":1302,"cache_read_input_tokens":0},"iterations":1,"tools_used":[],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:30.085797+00');
INSERT INTO public.endings VALUES ('58890869e57446db8a4e522ea2e25f4a', '{"status":"answered","text":"It is under way.","response_id":"58890869e57446db8a4e522ea2e25f4a","usage":{"prompt_tokens":2361,"completion_tokens":2,"total_tokens":2363,"cache_read_input_tokens":0},"iterations":2,"tools_used":["spawn"],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:30.930424+00');
INSERT INTO public.endings VALUES ('6d170d5c53e04f5499110b933ccd7f60', '{"status":"answered","text":"That is all of it.","response_id":"6d170d5c53e04f5499110b933ccd7f60","usage":{"prompt_tokens":3162,"completion_tokens":2,"total_tokens":3164,"cache_read_input_tokens":0},"iterations":2,"tools_used":["message"],"approval":null,"type":"turn_ended"}', '2022-11-20 03:23:31.14316+00');


--
-- Data for Name: files; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.files VALUES ('sessions/cli__default__ef260e9aa3c673af240d17a2%3Abacklog~16df05b8fa99969d.jsonl', 0, '\x7b225f74797065223a20226d65746164617461222c202273657373696f6e5f6b6579223a2022636c695f5f64656661756c745f5f6566323630653961613363363733616632343064313761323a6261636b6c6f67222c202273657373696f6e5f6b65795f6669656c6473223a207b2274797065223a2022636c69222c20226368616e6e656c5f6964223a202264656661756c74222c2022636861745f6964223a20226566323630653961613363363733616632343064313761323a6261636b6c6f67227d2c2022637265617465645f6174223a2022323032322d31312d32305430333a32333a31302e343031323133222c2022757064617465645f6174223a2022323032322d31312d32305430333a32333a31302e343031323133222c20226d65746164617461223a207b22736b69705f686561727462656174223a20747275657d7d0a7b22726f6c65223a202275736572222c2022636f6e74656e74223a202249206c696b652068657272696e672e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31302e313634393234222c20226d6573736167655f6964223a20223862643061633632323136383433653938373731303531343166656366663039222c202273656e6465725f6964223a2022616e6f6e796d6f7573227d0a7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a20226f6b222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31302e333932393935222c20226d6573736167655f6964223a20226c635f62356432363334642d316161312d343836652d383734382d323539636336396632396338222c2022726573706f6e73655f6964223a20223862643061633632323136383433653938373731303531343166656366663039222c202273656e6465725f6964223a2022616e6f6e796d6f7573222c2022746f6b656e5f7573616765223a207b2270726f6d70745f746f6b656e73223a20313933302c2022636f6d706c6574696f6e5f746f6b656e73223a20312c2022746f74616c5f746f6b656e73223a20313933312c202263616368655f726561645f696e7075745f746f6b656e73223a20307d2c2022726561736f6e696e675f636f6e74656e74223a206e756c6c2c2022746f6f6c735f75736564223a206e756c6c2c20226167656e745f7475726e73223a206e756c6c7d0a');
INSERT INTO public.files VALUES ('sessions/cli__default__ef260e9aa3c673af240d17a2%3Aexpired~5f3c044289330218.jsonl', 0, '\x7b225f74797065223a20226d65746164617461222c202273657373696f6e5f6b6579223a2022636c695f5f64656661756c745f5f6566323630653961613363363733616632343064313761323a65787069726564222c202273657373696f6e5f6b65795f6669656c6473223a207b2274797065223a2022636c69222c20226368616e6e656c5f6964223a202264656661756c74222c2022636861745f6964223a20226566323630653961613363363733616632343064313761323a65787069726564227d2c2022637265617465645f6174223a2022323032322d31312d32305430333a32333a31302e353535353031222c2022757064617465645f6174223a2022323032322d31312d32305430333a32333a31302e353535353031222c20226d65746164617461223a207b22736b69705f686561727462656174223a20747275657d7d0a7b22726f6c65223a202275736572222c2022636f6e74656e74223a20224275726e20746865206d61702e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31302e343331383637222c20226d6573736167655f6964223a20223361653461646266653034333433613062323362386466663935646531323631222c202273656e6465725f6964223a2022616e6f6e796d6f7573227d0a7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a20224d617920492072756e2060656469745f66696c6560207769746820746869733f5c6e5c6e6060606a736f6e5c6e7b5c6e205c22706174685c223a205c22636172676f2e7478745c222c5c6e205c226f6c645f746578745c223a205c2273616c745c222c5c6e205c226e65775f746578745c223a205c226173685c225c6e7d5c6e6060605c6e5c6e416e73776572202f617070726f76652c206f72202f64656e79205b726561736f6e5d2e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31302e353532363739222c20226d6573736167655f6964223a202261736b2d6239343332356536222c2022617070726f76616c223a20226239343332356536227d0a');
INSERT INTO public.files VALUES ('sessions/cli__default__5b565a33b80b75dc462328a6%3Atools~a22646eee4e23d3f.jsonl', 0, '\x7b225f74797065223a20226d65746164617461222c202273657373696f6e5f6b6579223a2022636c695f5f64656661756c745f5f3562353635613333623830623735646334363233323861363a746f6f6c73222c202273657373696f6e5f6b65795f6669656c6473223a207b2274797065223a2022636c69222c20226368616e6e656c5f6964223a202264656661756c74222c2022636861745f6964223a20223562353635613333623830623735646334363233323861363a746f6f6c73227d2c2022637265617465645f6174223a2022323032322d31312d32305430333a32333a31352e343835383537222c2022757064617465645f6174223a2022323032322d31312d32305430333a32333a31352e353330343035222c20226d65746164617461223a207b22736b69705f686561727462656174223a20747275652c2022666565646261636b5f6576656e7473223a205b7b22726573706f6e73655f6964223a20226362316663346131343732303430373361623662373463376531626139303938222c202273657373696f6e5f6964223a2022746f6f6c73222c2022666565646261636b5f74797065223a20227468756d625f7570222c2022666565646261636b5f73636f7265223a206e756c6c2c2022666565646261636b5f726561736f6e223a206e756c6c2c2022666565646261636b5f74657874223a206e756c6c2c2022757365725f6964223a2022616e6e222c2022666565646261636b5f64656c61795f736563223a20302e3033362c20226368616e6e656c223a2022636c695f5f64656661756c74222c2022637265617465645f6174223a2022323032322d31312d32305430333a32333a31352e353136343830227d5d7d7d0a7b22726f6c65223a202275736572222c2022636f6e74656e74223a202257726974652074686520636172676f206c6973742e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e323632303334222c20226d6573736167655f6964223a20226362316663346131343732303430373361623662373463376531626139303938222c202273656e6465725f6964223a2022616e6e227d0a7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a2022546865206c697374206973207772697474656e2e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e343830373737222c20226d6573736167655f6964223a20226c635f37353865396631392d613066392d343131372d616239642d303766616563616430303266222c2022726573706f6e73655f6964223a20226362316663346131343732303430373361623662373463376531626139303938222c202273656e6465725f6964223a2022616e6e222c2022746f6b656e5f7573616765223a207b2270726f6d70745f746f6b656e73223a20333737322c2022636f6d706c6574696f6e5f746f6b656e73223a20332c2022746f74616c5f746f6b656e73223a20333737352c202263616368655f726561645f696e7075745f746f6b656e73223a203130307d2c2022726561736f6e696e675f636f6e74656e74223a206e756c6c2c2022746f6f6c735f75736564223a205b7b22746f6f6c5f63616c6c5f6964223a202263616c6c5f3163336165616438356635373433346562303434222c2022746f6f6c5f6e616d65223a202277726974655f66696c65222c202261726773223a20227b5c22706174685c223a205c22636172676f2e7478745c222c205c22636f6e74656e745c223a205c2273616c742c20776f6f6c2c20736dc3b87272656272c3b8645c5c6e5c227d222c20227265736f6c7665645f61726773223a207b2270617468223a2022636172676f2e747874222c2022636f6e74656e74223a202273616c742c20776f6f6c2c20736dc3b87272656272c3b8645c6e227d2c2022726573756c74223a202257726f7465203233206368617261637465727320746f20636172676f2e7478742e222c20226475726174696f6e223a20322e312c2022657865637574655f73756363657373223a20747275657d2c207b22746f6f6c5f63616c6c5f6964223a202263616c6c5f3839353230356662663266383465323538663338222c2022746f6f6c5f6e616d65223a2022726561645f66696c65222c202261726773223a20227b5c22706174685c223a205c22636172676f2e7478745c227d222c20227265736f6c7665645f61726773223a207b2270617468223a2022636172676f2e747874227d2c2022726573756c74223a202273616c742c20776f6f6c2c20736dc3b87272656272c3b8645c6e222c20226475726174696f6e223a20342e352c2022657865637574655f73756363657373223a20747275657d2c207b22746f6f6c5f63616c6c5f6964223a202263616c6c5f3736373434353130666339333439643262663031222c2022746f6f6c5f6e616d65223a2022726561645f66696c65222c202261726773223a20227b5c22706174685c223a205c226d697373696e672e7478745c227d222c20227265736f6c7665645f61726773223a207b2270617468223a20226d697373696e672e747874227d2c2022726573756c74223a20224572726f723a206d697373696e672e74787420646f6573206e6f742065786973742e204c6973742069747320666f6c64657220746f20736565207768617420646f65732e222c20226475726174696f6e223a20342e352c2022657865637574655f73756363657373223a2066616c73657d2c207b22746f6f6c5f63616c6c5f6964223a202263616c6c5f3034353136336438343735313466653838383030222c2022746f6f6c5f6e616d65223a20226c6973745f646972222c202261726773223a20227b7d222c20227265736f6c7665645f61726773223a207b7d2c2022726573756c74223a20224572726f723a207468652063616c6c20776173206e6f742072756e2e2049747320617267756d656e7473206d757374206265206f6e65204a534f4e206f626a6563742c206e6f743a207b626164222c20226475726174696f6e223a20302c2022657865637574655f73756363657373223a2066616c73657d5d2c20226167656e745f7475726e73223a205b7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a2022222c2022746f6f6c5f63616c6c73223a205b7b22746f6f6c5f63616c6c5f6964223a202263616c6c5f3163336165616438356635373433346562303434222c2022746f6f6c5f6e616d65223a202277726974655f66696c65222c202261726773223a20227b5c22706174685c223a205c22636172676f2e7478745c222c205c22636f6e74656e745c223a205c2273616c742c20776f6f6c2c20736dc3b87272656272c3b8645c5c6e5c227d222c20227265736f6c7665645f61726773223a207b2270617468223a2022636172676f2e747874222c2022636f6e74656e74223a202273616c742c20776f6f6c2c20736dc3b87272656272c3b8645c6e227d2c2022726573756c74223a202257726f7465203233206368617261637465727320746f20636172676f2e7478742e222c20226475726174696f6e223a20322e312c2022657865637574655f73756363657373223a20747275657d5d2c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e343830373032227d2c207b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a2022222c2022746f6f6c5f63616c6c73223a205b7b22746f6f6c5f63616c6c5f6964223a202263616c6c5f3839353230356662663266383465323538663338222c2022746f6f6c5f6e616d65223a2022726561645f66696c65222c202261726773223a20227b5c22706174685c223a205c22636172676f2e7478745c227d222c20227265736f6c7665645f61726773223a207b2270617468223a2022636172676f2e747874227d2c2022726573756c74223a202273616c742c20776f6f6c2c20736dc3b87272656272c3b8645c6e222c20226475726174696f6e223a20342e352c2022657865637574655f73756363657373223a20747275657d2c207b22746f6f6c5f63616c6c5f6964223a202263616c6c5f3736373434353130666339333439643262663031222c2022746f6f6c5f6e616d65223a2022726561645f66696c65222c202261726773223a20227b5c22706174685c223a205c226d697373696e672e7478745c227d222c20227265736f6c7665645f61726773223a207b2270617468223a20226d697373696e672e747874227d2c2022726573756c74223a20224572726f723a206d697373696e672e74787420646f6573206e6f742065786973742e204c6973742069747320666f6c64657220746f20736565207768617420646f65732e222c20226475726174696f6e223a20342e352c2022657865637574655f73756363657373223a2066616c73657d2c207b22746f6f6c5f63616c6c5f6964223a202263616c6c5f3034353136336438343735313466653838383030222c2022746f6f6c5f6e616d65223a20226c6973745f646972222c202261726773223a20227b7d222c20227265736f6c7665645f61726773223a207b7d2c2022726573756c74223a20224572726f723a207468652063616c6c20776173206e6f742072756e2e2049747320617267756d656e7473206d757374206265206f6e65204a534f4e206f626a6563742c206e6f743a207b626164222c20226475726174696f6e223a20302c2022657865637574655f73756363657373223a2066616c73657d5d2c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e343830373338227d5d7d0a');
INSERT INTO public.files VALUES ('sessions/cli__default__5b565a33b80b75dc462328a6%3Aimage~20a224db417c47df.jsonl', 0, '\x7b225f74797065223a20226d65746164617461222c202273657373696f6e5f6b6579223a2022636c695f5f64656661756c745f5f3562353635613333623830623735646334363233323861363a696d616765222c202273657373696f6e5f6b65795f6669656c6473223a207b2274797065223a2022636c69222c20226368616e6e656c5f6964223a202264656661756c74222c2022636861745f6964223a20223562353635613333623830623735646334363233323861363a696d616765227d2c2022637265617465645f6174223a2022323032322d31312d32305430333a32333a31352e353731363634222c2022757064617465645f6174223a2022323032322d31312d32305430333a32333a31352e353731363634222c20226d65746164617461223a207b22736b69705f686561727462656174223a20747275657d7d0a7b22726f6c65223a202275736572222c2022636f6e74656e74223a20225768617420697320746869733f222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e353339333438222c20226d6573736167655f6964223a20226335623133313163306637663439363438613539356336353565653138633334222c202273656e6465725f6964223a2022616e6f6e796d6f7573222c20226174746163686d656e7473223a205b7b226c6f636174696f6e223a20222f746d702f76696b696e6767726170682d666978747572652f646174612f626f742f776f726b73706163652f6d656469612f366237666134333466393261386238306161623032643962663161313265343966666361653432346534303133613163346636386236376533643262626364302e706e67222c20226d656469615f74797065223a2022696d6167652f706e67222c20226e616d65223a2022366237666134333466393261386238306161623032643962663161313265343966666361653432346534303133613163346636386236376533643262626364302e706e67222c202264657461696c223a20226c6f77227d5d7d0a7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a20224120646f742e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e353639373236222c20226d6573736167655f6964223a20226c635f37396438623266632d656337622d343435342d383035362d666534373134343262373633222c2022726573706f6e73655f6964223a20226335623133313163306637663439363438613539356336353565653138633334222c202273656e6465725f6964223a2022616e6f6e796d6f7573222c2022746f6b656e5f7573616765223a207b2270726f6d70745f746f6b656e73223a20313139332c2022636f6d706c6574696f6e5f746f6b656e73223a20312c2022746f74616c5f746f6b656e73223a20313139342c202263616368655f726561645f696e7075745f746f6b656e73223a20307d2c2022726561736f6e696e675f636f6e74656e74223a206e756c6c2c2022746f6f6c735f75736564223a206e756c6c2c20226167656e745f7475726e73223a206e756c6c7d0a');
INSERT INTO public.files VALUES ('sessions/cli__default__5b565a33b80b75dc462328a6%3Areasoning~c48b8a1b9aceb0f5.jsonl', 0, '\x7b225f74797065223a20226d65746164617461222c202273657373696f6e5f6b6579223a2022636c695f5f64656661756c745f5f3562353635613333623830623735646334363233323861363a726561736f6e696e67222c202273657373696f6e5f6b65795f6669656c6473223a207b2274797065223a2022636c69222c20226368616e6e656c5f6964223a202264656661756c74222c2022636861745f6964223a20223562353635613333623830623735646334363233323861363a726561736f6e696e67227d2c2022637265617465645f6174223a2022323032322d31312d32305430333a32333a31352e363432343237222c2022757064617465645f6174223a2022323032322d31312d32305430333a32333a31352e363531373935222c20226d65746164617461223a207b22736b69705f686561727462656174223a20747275652c2022666565646261636b5f6576656e7473223a205b7b22726573706f6e73655f6964223a20223462313934313233656634653461656638306135396464383230393936653533222c202273657373696f6e5f6964223a2022726561736f6e696e67222c2022666565646261636b5f74797065223a2022726174696e67222c2022666565646261636b5f73636f7265223a202d312e302c2022666565646261636b5f726561736f6e223a206e756c6c2c2022666565646261636b5f74657874223a206e756c6c2c2022757365725f6964223a2022616e6f6e796d6f7573222c2022666565646261636b5f64656c61795f736563223a20302e30312c20226368616e6e656c223a2022636c695f5f64656661756c74222c2022637265617465645f6174223a2022323032322d31312d32305430333a32333a31352e363530373739227d5d7d7d0a7b22726f6c65223a202275736572222c2022636f6e74656e74223a2022506c616e2074686520726f7574652e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e363037333734222c20226d6573736167655f6964223a20223462313934313233656634653461656638306135396464383230393936653533222c202273656e6465725f6964223a2022616e6f6e796d6f7573227d0a7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a2022476f20776573742e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e363430393939222c20226d6573736167655f6964223a20226c635f37343434316539342d386238662d343434312d393365342d646536356236323231626263222c2022726573706f6e73655f6964223a20223462313934313233656634653461656638306135396464383230393936653533222c202273656e6465725f6964223a2022616e6f6e796d6f7573222c2022746f6b656e5f7573616765223a207b2270726f6d70745f746f6b656e73223a20323430362c2022636f6d706c6574696f6e5f746f6b656e73223a20322c2022746f74616c5f746f6b656e73223a20323430382c202263616368655f726561645f696e7075745f746f6b656e73223a20307d2c2022726561736f6e696e675f636f6e74656e74223a2022576573742069732073686f727465722e222c2022746f6f6c735f75736564223a205b7b22746f6f6c5f63616c6c5f6964223a202263616c6c5f6139323363363163383337353432353162666433222c2022746f6f6c5f6e616d65223a20226c6973745f646972222c202261726773223a20227b5c22706174685c223a205c222e5c227d222c20227265736f6c7665645f61726773223a207b2270617468223a20222e227d2c2022726573756c74223a2022f09f9384204147454e54532e6d645c6ef09f9384204845415254424541542e6d645c6ef09f938420534f554c2e6d645c6ef09f938420544f4f4c532e6d645c6ef09f938420555345522e6d645c6ef09f938420636172676f2e7478745c6ef09f9381206d656d6f72795c6ef09f938120736b696c6c73222c20226475726174696f6e223a20302e392c2022657865637574655f73756363657373223a20747275657d5d2c20226167656e745f7475726e73223a205b7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a2022222c2022746f6f6c5f63616c6c73223a205b7b22746f6f6c5f63616c6c5f6964223a202263616c6c5f6139323363363163383337353432353162666433222c2022746f6f6c5f6e616d65223a20226c6973745f646972222c202261726773223a20227b5c22706174685c223a205c222e5c227d222c20227265736f6c7665645f61726773223a207b2270617468223a20222e227d2c2022726573756c74223a2022f09f9384204147454e54532e6d645c6ef09f9384204845415254424541542e6d645c6ef09f938420534f554c2e6d645c6ef09f938420544f4f4c532e6d645c6ef09f938420555345522e6d645c6ef09f938420636172676f2e7478745c6ef09f9381206d656d6f72795c6ef09f938120736b696c6c73222c20226475726174696f6e223a20302e392c2022657865637574655f73756363657373223a20747275657d5d2c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e363430393735227d5d7d0a');
INSERT INTO public.files VALUES ('sessions/archive/cli__default__5b565a33b80b75dc462328a6%3Aarchived~630f4974eeb18ca8.20221120T032315692375.jsonl', 0, '\x7b225f74797065223a20226d65746164617461222c202273657373696f6e5f6b6579223a2022636c695f5f64656661756c745f5f3562353635613333623830623735646334363233323861363a6172636869766564222c202273657373696f6e5f6b65795f6669656c6473223a207b2274797065223a2022636c69222c20226368616e6e656c5f6964223a202264656661756c74222c2022636861745f6964223a20223562353635613333623830623735646334363233323861363a6172636869766564227d2c2022637265617465645f6174223a2022323032322d31312d32305430333a32333a31352e363735363633222c2022757064617465645f6174223a2022323032322d31312d32305430333a32333a31352e363735363633222c20226d65746164617461223a207b22736b69705f686561727462656174223a20747275657d7d0a7b22726f6c65223a202275736572222c2022636f6e74656e74223a20225468652070617373776f72642069732068657272696e672e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e363534333736222c20226d6573736167655f6964223a20223866623861373732646235363432343739656239633938303837323031636264222c202273656e6465725f6964223a2022616e6f6e796d6f7573227d0a7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a20224e6f7465642e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e363734343130222c20226d6573736167655f6964223a20226c635f35613332633166392d656634342d343936392d613636632d386661613061343634663736222c2022726573706f6e73655f6964223a20223866623861373732646235363432343739656239633938303837323031636264222c202273656e6465725f6964223a2022616e6f6e796d6f7573222c2022746f6b656e5f7573616765223a207b2270726f6d70745f746f6b656e73223a20313133392c2022636f6d706c6574696f6e5f746f6b656e73223a20312c2022746f74616c5f746f6b656e73223a20313134302c202263616368655f726561645f696e7075745f746f6b656e73223a20307d2c2022726561736f6e696e675f636f6e74656e74223a206e756c6c2c2022746f6f6c735f75736564223a206e756c6c2c20226167656e745f7475726e73223a206e756c6c7d0a');
INSERT INTO public.files VALUES ('sessions/cli__default__5b565a33b80b75dc462328a6%3Aarchived~630f4974eeb18ca8.jsonl', 0, '\x7b225f74797065223a20226d65746164617461222c202273657373696f6e5f6b6579223a2022636c695f5f64656661756c745f5f3562353635613333623830623735646334363233323861363a6172636869766564222c202273657373696f6e5f6b65795f6669656c6473223a207b2274797065223a2022636c69222c20226368616e6e656c5f6964223a202264656661756c74222c2022636861745f6964223a20223562353635613333623830623735646334363233323861363a6172636869766564227d2c2022637265617465645f6174223a2022323032322d31312d32305430333a32333a31352e363735363633222c2022757064617465645f6174223a2022323032322d31312d32305430333a32333a31352e363932393036222c20226d65746164617461223a207b22736b69705f686561727462656174223a20747275657d7d0a');
INSERT INTO public.files VALUES ('sessions/cli__default__5b565a33b80b75dc462328a6%3Aarchived~630f4974eeb18ca8.jsonl', 1, '\x7b22726f6c65223a202275736572222c2022636f6e74656e74223a2022412066726573682073746172742e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e373031383234222c20226d6573736167655f6964223a20223563616263356232336431323432383038313161353039643863623334393033222c202273656e6465725f6964223a2022616e6f6e796d6f7573227d0a7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a20226f6b222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e373236313837222c20226d6573736167655f6964223a20226c635f63616464633733372d623865632d343333322d616565632d666135346361316235336537222c2022726573706f6e73655f6964223a20223563616263356232336431323432383038313161353039643863623334393033222c202273656e6465725f6964223a2022616e6f6e796d6f7573222c2022746f6b656e5f7573616765223a207b2270726f6d70745f746f6b656e73223a20313133362c2022636f6d706c6574696f6e5f746f6b656e73223a20312c2022746f74616c5f746f6b656e73223a20313133372c202263616368655f726561645f696e7075745f746f6b656e73223a20307d2c2022726561736f6e696e675f636f6e74656e74223a206e756c6c2c2022746f6f6c735f75736564223a206e756c6c2c20226167656e745f7475726e73223a206e756c6c7d0a');
INSERT INTO public.files VALUES ('sessions/cli__default__5b565a33b80b75dc462328a6%3Acompacted~7882779b8c31d9d3.jsonl', 1, '\x7b22726f6c65223a202275736572222c2022636f6e74656e74223a20225765207361696c206174206461776e2e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e373832393132222c20226d6573736167655f6964223a20223934326530613036633530623438353138346232366634333163316539316138222c202273656e6465725f6964223a2022616e6f6e796d6f7573227d0a7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a20226f6b222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e383032343536222c20226d6573736167655f6964223a20226c635f66303236306335392d313864362d343930372d386336372d626132626135636230353130222c2022726573706f6e73655f6964223a20223934326530613036633530623438353138346232366634333163316539316138222c202273656e6465725f6964223a2022616e6f6e796d6f7573222c2022746f6b656e5f7573616765223a207b2270726f6d70745f746f6b656e73223a20313135342c2022636f6d706c6574696f6e5f746f6b656e73223a20312c2022746f74616c5f746f6b656e73223a20313135352c202263616368655f726561645f696e7075745f746f6b656e73223a20307d2c2022726561736f6e696e675f636f6e74656e74223a206e756c6c2c2022746f6f6c735f75736564223a206e756c6c2c20226167656e745f7475726e73223a206e756c6c7d0a');
INSERT INTO public.files VALUES ('sessions/cli__default__5b565a33b80b75dc462328a6%3Achosen~b668b962f78cca79.jsonl', 0, '\x7b225f74797065223a20226d65746164617461222c202273657373696f6e5f6b6579223a2022636c695f5f64656661756c745f5f3562353635613333623830623735646334363233323861363a63686f73656e222c202273657373696f6e5f6b65795f6669656c6473223a207b2274797065223a2022636c69222c20226368616e6e656c5f6964223a202264656661756c74222c2022636861745f6964223a20223562353635613333623830623735646334363233323861363a63686f73656e227d2c2022637265617465645f6174223a2022323032322d31312d32305430333a32333a31352e383437353233222c2022757064617465645f6174223a2022323032322d31312d32305430333a32333a31352e383437353233222c20226d65746164617461223a207b22736b69705f686561727462656174223a20747275657d7d0a7b22726f6c65223a202275736572222c2022636f6e74656e74223a202248656c6c6f2c20736d616c6c206f6e652e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e383233383431222c20226d6573736167655f6964223a20223162626438333132646534303464393461336161393738316438343334633535222c202273656e6465725f6964223a2022616e6f6e796d6f7573227d0a7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a20226f6b222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e383436373235222c20226d6573736167655f6964223a20226c635f31373835393466642d613232302d346434302d396262372d363366376163613030333838222c2022726573706f6e73655f6964223a20223162626438333132646534303464393461336161393738316438343334633535222c202273656e6465725f6964223a2022616e6f6e796d6f7573222c2022746f6b656e5f7573616765223a207b2270726f6d70745f746f6b656e73223a20313133372c2022636f6d706c6574696f6e5f746f6b656e73223a20312c2022746f74616c5f746f6b656e73223a20313133382c202263616368655f726561645f696e7075745f746f6b656e73223a20307d2c2022726561736f6e696e675f636f6e74656e74223a206e756c6c2c2022746f6f6c735f75736564223a206e756c6c2c20226167656e745f7475726e73223a206e756c6c7d0a');
INSERT INTO public.files VALUES ('sessions/cli__default__5b565a33b80b75dc462328a6%3Afailed~e0262fcca60d8767.jsonl', 0, '\x7b225f74797065223a20226d65746164617461222c202273657373696f6e5f6b6579223a2022636c695f5f64656661756c745f5f3562353635613333623830623735646334363233323861363a6661696c6564222c202273657373696f6e5f6b65795f6669656c6473223a207b2274797065223a2022636c69222c20226368616e6e656c5f6964223a202264656661756c74222c2022636861745f6964223a20223562353635613333623830623735646334363233323861363a6661696c6564227d2c2022637265617465645f6174223a2022323032322d31312d32305430333a32333a31352e383735323232222c2022757064617465645f6174223a2022323032322d31312d32305430333a32333a31352e383735323232222c20226d65746164617461223a207b22736b69705f686561727462656174223a20747275657d7d0a7b22726f6c65223a202275736572222c2022636f6e74656e74223a20224661696c2c20706c656173652e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e383534333838222c20226d6573736167655f6964223a20223261373231303232636533363466346462333264333662663561323463623432222c202273656e6465725f6964223a2022616e6f6e796d6f7573222c20226661696c757265223a20226f70656e61692f686f7573652d6d6f64656c20616e737765726564203430303a207363726970746564206661696c757265227d0a');
INSERT INTO public.files VALUES ('sessions/.openapi-session-generations/e4ffc45c66d2fc98a0302e9a6f3150e99c109ce7a5cea67d6b911c2debc670e2.txt', 0, '\x6138343364306263303166363437653461626139633937346664623366396335');
INSERT INTO public.files VALUES ('sessions/cli__default__5b565a33b80b75dc462328a6%3Areused%3Aa843d0bc01f647e4aba9c974fdb3f9c5~22f50d8574392b7a.jsonl', 0, '\x7b225f74797065223a20226d65746164617461222c202273657373696f6e5f6b6579223a2022636c695f5f64656661756c745f5f3562353635613333623830623735646334363233323861363a7265757365643a6138343364306263303166363437653461626139633937346664623366396335222c202273657373696f6e5f6b65795f6669656c6473223a207b2274797065223a2022636c69222c20226368616e6e656c5f6964223a202264656661756c74222c2022636861745f6964223a20223562353635613333623830623735646334363233323861363a7265757365643a6138343364306263303166363437653461626139633937346664623366396335227d2c2022637265617465645f6174223a2022323032322d31312d32305430333a32333a31352e393431313631222c2022757064617465645f6174223a2022323032322d31312d32305430333a32333a31352e393431313631222c20226d65746164617461223a207b22736b69705f686561727462656174223a20747275657d7d0a7b22726f6c65223a202275736572222c2022636f6e74656e74223a202241207365636f6e64206c6966652e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e393139363831222c20226d6573736167655f6964223a20223230316466623866646434323463656562393130363061303435316538383535222c202273656e6465725f6964223a2022616e6f6e796d6f7573227d0a7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a20226f6b222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e393339373735222c20226d6573736167655f6964223a20226c635f31366437383037302d653262322d343930632d613830392d376234316665653436313730222c2022726573706f6e73655f6964223a20223230316466623866646434323463656562393130363061303435316538383535222c202273656e6465725f6964223a2022616e6f6e796d6f7573222c2022746f6b656e5f7573616765223a207b2270726f6d70745f746f6b656e73223a20313133362c2022636f6d706c6574696f6e5f746f6b656e73223a20312c2022746f74616c5f746f6b656e73223a20313133372c202263616368655f726561645f696e7075745f746f6b656e73223a20307d2c2022726561736f6e696e675f636f6e74656e74223a206e756c6c2c2022746f6f6c735f75736564223a206e756c6c2c20226167656e745f7475726e73223a206e756c6c7d0a');
INSERT INTO public.files VALUES ('sessions/cli__default__5b565a33b80b75dc462328a6%3Acompacted~7882779b8c31d9d3.jsonl', 0, '\x7b225f74797065223a20226d65746164617461222c202273657373696f6e5f6b6579223a2022636c695f5f64656661756c745f5f3562353635613333623830623735646334363233323861363a636f6d706163746564222c202273657373696f6e5f6b65795f6669656c6473223a207b2274797065223a2022636c69222c20226368616e6e656c5f6964223a202264656661756c74222c2022636861745f6964223a20223562353635613333623830623735646334363233323861363a636f6d706163746564227d2c2022637265617465645f6174223a2022323032322d31312d32305430333a32333a31352e373536303335222c2022757064617465645f6174223a2022323032322d31312d32305430333a32333a31352e373536303335222c20226d65746164617461223a207b22736b69705f686561727462656174223a20747275657d7d0a7b22726f6c65223a202275736572222c2022636f6e74656e74223a202254686520736869702069732063616c6c6564204f726d656e2e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e373333353939222c20226d6573736167655f6964223a20223430643938383061376433353433303961386234396162633837643064316132222c202273656e6465725f6964223a2022616e6f6e796d6f7573227d0a7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a20224120676f6f64206e616d652e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e373534373430222c20226d6573736167655f6964223a20226c635f37656239663164652d313536302d343437632d396465332d393066393465333562306433222c2022726573706f6e73655f6964223a20223430643938383061376433353433303961386234396162633837643064316132222c202273656e6465725f6964223a2022616e6f6e796d6f7573222c2022746f6b656e5f7573616765223a207b2270726f6d70745f746f6b656e73223a20313133392c2022636f6d706c6574696f6e5f746f6b656e73223a20312c2022746f74616c5f746f6b656e73223a20313134302c202263616368655f726561645f696e7075745f746f6b656e73223a20307d2c2022726561736f6e696e675f636f6e74656e74223a206e756c6c2c2022746f6f6c735f75736564223a206e756c6c2c20226167656e745f7475726e73223a206e756c6c7d0a');
INSERT INTO public.files VALUES ('sessions/telegram__4242__-100987~fff0015b84d90244.jsonl', 0, '\x7b225f74797065223a20226d65746164617461222c202273657373696f6e5f6b6579223a202274656c656772616d5f5f343234325f5f2d313030393837222c202273657373696f6e5f6b65795f6669656c6473223a207b2274797065223a202274656c656772616d222c20226368616e6e656c5f6964223a202234323432222c2022636861745f6964223a20222d313030393837227d2c2022637265617465645f6174223a2022323032322d31312d32305430333a32333a32332e313535353138222c2022757064617465645f6174223a2022323032322d31312d32305430333a32333a32332e313535353138222c20226d65746164617461223a207b7d7d0a7b22726f6c65223a202275736572222c2022636f6e74656e74223a2022497320616e796f6e652074686572653f222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a32332e313132333135222c20226d6573736167655f6964223a20226635656664323237623935333438656539353261643062316534373132383263222c202273656e6465725f6964223a202231317c616c696365222c202273656e6465725f6e616d65223a2022416c696365227d0a7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a202254686973207265706c7920776173207265667573656420666f7220676f6f642e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a32332e313531313539222c20226d6573736167655f6964223a20226c635f34626235613430622d393534392d343132322d386361342d616539393437613236613736222c2022726573706f6e73655f6964223a20226635656664323237623935333438656539353261643062316534373132383263222c202273656e6465725f6964223a202231317c616c696365222c2022746f6b656e5f7573616765223a207b2270726f6d70745f746f6b656e73223a20313231372c2022636f6d706c6574696f6e5f746f6b656e73223a20312c2022746f74616c5f746f6b656e73223a20313231382c202263616368655f726561645f696e7075745f746f6b656e73223a20307d2c2022726561736f6e696e675f636f6e74656e74223a206e756c6c2c2022746f6f6c735f75736564223a206e756c6c2c20226167656e745f7475726e73223a206e756c6c7d0a');
INSERT INTO public.files VALUES ('sessions/telegram__4242__11~30e8c72a8ade3f6e.jsonl', 2, '\x7b22726f6c65223a202275736572222c2022636f6e74656e74223a202253656e64206d652074686520636172676f206c6973742e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a33312e303830333437222c20226d6573736167655f6964223a20223664313730643563353365303466353439393131306239333363636437663630222c202273656e6465725f6964223a202231317c616c696365227d0a7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a2022546865206c6973742e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a33312e313433333932222c20226d6573736167655f6964223a20226c635f37666363643666642d386566302d343436622d623637372d396466303765653737663765222c202273656e6465725f6964223a202231317c616c696365222c20226174746163686d656e7473223a205b7b226c6f636174696f6e223a20222f746d702f76696b696e6767726170682d666978747572652f646174612f626f742f776f726b73706163652f6d656469612f31613736373134623664663234336362386632326132353532393466336265382e747874222c20226d656469615f74797065223a2022746578742f706c61696e222c20226e616d65223a2022636172676f2e747874222c202264657461696c223a206e756c6c7d5d7d0a7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a20225468617420697320616c6c206f662069742e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a33312e313433343437222c20226d6573736167655f6964223a20226c635f64316233393163662d653763322d343930662d626435652d616330663265663735386436222c2022726573706f6e73655f6964223a20223664313730643563353365303466353439393131306239333363636437663630222c202273656e6465725f6964223a202231317c616c696365222c2022746f6b656e5f7573616765223a207b2270726f6d70745f746f6b656e73223a20333136322c2022636f6d706c6574696f6e5f746f6b656e73223a20322c2022746f74616c5f746f6b656e73223a20333136342c202263616368655f726561645f696e7075745f746f6b656e73223a20307d2c2022726561736f6e696e675f636f6e74656e74223a206e756c6c2c2022746f6f6c735f75736564223a205b7b22746f6f6c5f63616c6c5f6964223a202263616c6c5f3062663332366162316263393439363961623133222c2022746f6f6c5f6e616d65223a20226d657373616765222c202261726773223a20227b5c22636f6e74656e745c223a205c22546865206c6973742e5c222c205c2266696c65735c223a205b5c22636172676f2e7478745c225d7d222c20227265736f6c7665645f61726773223a207b22636f6e74656e74223a2022546865206c6973742e222c202266696c6573223a205b22636172676f2e747874225d7d2c2022726573756c74223a202253656e742e222c20226475726174696f6e223a20312e342c2022657865637574655f73756363657373223a20747275657d5d2c20226167656e745f7475726e73223a205b7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a2022222c2022746f6f6c5f63616c6c73223a205b7b22746f6f6c5f63616c6c5f6964223a202263616c6c5f3062663332366162316263393439363961623133222c2022746f6f6c5f6e616d65223a20226d657373616765222c202261726773223a20227b5c22636f6e74656e745c223a205c22546865206c6973742e5c222c205c2266696c65735c223a205b5c22636172676f2e7478745c225d7d222c20227265736f6c7665645f61726773223a207b22636f6e74656e74223a2022546865206c6973742e222c202266696c6573223a205b22636172676f2e747874225d7d2c2022726573756c74223a202253656e742e222c20226475726174696f6e223a20312e342c2022657865637574655f73756363657373223a20747275657d5d2c202274696d657374616d70223a2022323032322d31312d32305430333a32333a33312e313433343238227d5d7d0a');
INSERT INTO public.files VALUES ('sessions/telegram__4242__11~30e8c72a8ade3f6e.jsonl', 0, '\x7b225f74797065223a20226d65746164617461222c202273657373696f6e5f6b6579223a202274656c656772616d5f5f343234325f5f3131222c202273657373696f6e5f6b65795f6669656c6473223a207b2274797065223a202274656c656772616d222c20226368616e6e656c5f6964223a202234323432222c2022636861745f6964223a20223131227d2c2022637265617465645f6174223a2022323032322d31312d32305430333a32333a31352e393739313534222c2022757064617465645f6174223a2022323032322d31312d32305430333a32333a31352e393739313534222c20226d65746164617461223a207b7d7d0a7b22726f6c65223a202275736572222c2022636f6e74656e74223a20225768617420697320746869733f5c6e5b41747461636865643a206174746163686d656e74732f36623766613433342d70686f746f2e6a70675d222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e393437353439222c20226d6573736167655f6964223a20226135326236386266363535313464383562393237396238343365376539343439222c202273656e6465725f6964223a202231317c616c696365222c20226174746163686d656e7473223a205b7b226c6f636174696f6e223a20222f746d702f76696b696e6767726170682d666978747572652f646174612f626f742f776f726b73706163652f6d656469612f366237666134333466393261386238306161623032643962663161313265343966666361653432346534303133613163346636386236376533643262626364302e706e67222c20226d656469615f74797065223a2022696d6167652f706e67222c20226e616d65223a2022366237666134333466393261386238306161623032643962663161313265343966666361653432346534303133613163346636386236376533643262626364302e706e67222c202264657461696c223a206e756c6c7d5d7d0a7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a20224120646f742e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31352e393737373937222c20226d6573736167655f6964223a20226c635f61363965646436352d393366632d343461392d383230312d663464316662643131363633222c2022726573706f6e73655f6964223a20226135326236386266363535313464383562393237396238343365376539343439222c202273656e6465725f6964223a202231317c616c696365222c2022746f6b656e5f7573616765223a207b2270726f6d70745f746f6b656e73223a20313237382c2022636f6d706c6574696f6e5f746f6b656e73223a20312c2022746f74616c5f746f6b656e73223a20313237392c202263616368655f726561645f696e7075745f746f6b656e73223a20307d2c2022726561736f6e696e675f636f6e74656e74223a206e756c6c2c2022746f6f6c735f75736564223a206e756c6c2c20226167656e745f7475726e73223a206e756c6c7d0a');
INSERT INTO public.files VALUES ('sessions/telegram__4242__11~30e8c72a8ade3f6e.jsonl', 1, '\x7b22726f6c65223a202275736572222c2022636f6e74656e74223a2022536574206d792072656d696e646572732e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31372e303033303534222c20226d6573736167655f6964223a20223039663664623964653835303464353539656230376139323031633761333434222c202273656e6465725f6964223a202231317c616c696365227d0a7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a2022426f746820617265207365742e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31372e303737333530222c20226d6573736167655f6964223a20226c635f63356238656632622d343933322d346339382d386566392d326430613565373935323863222c2022726573706f6e73655f6964223a20223039663664623964653835303464353539656230376139323031633761333434222c202273656e6465725f6964223a202231317c616c696365222c2022746f6b656e5f7573616765223a207b2270726f6d70745f746f6b656e73223a20323832322c2022636f6d706c6574696f6e5f746f6b656e73223a20322c2022746f74616c5f746f6b656e73223a20323832342c202263616368655f726561645f696e7075745f746f6b656e73223a20307d2c2022726561736f6e696e675f636f6e74656e74223a206e756c6c2c2022746f6f6c735f75736564223a205b7b22746f6f6c5f63616c6c5f6964223a202263616c6c5f6465303562303566333438663438636339316561222c2022746f6f6c5f6e616d65223a202263726f6e222c202261726773223a20227b5c22616374696f6e5c223a205c226164645c222c205c226e616d655c223a205c226f76656e5c222c205c226d6573736167655c223a205c22436865636b20746865206f76656e2e5c222c205c2261745c223a205c22323032322d31312d32305430343a32323a34332e3030303138315c227d222c20227265736f6c7665645f61726773223a207b22616374696f6e223a2022616464222c20226e616d65223a20226f76656e222c20226d657373616765223a2022436865636b20746865206f76656e2e222c20226174223a2022323032322d31312d32305430343a32323a34332e303030313831227d2c2022726573756c74223a202243726561746564206a6f6220276f76656e27202869643a2039396231396634632c20617420323032322d31312d32302030343a32323a34332b30303a3030292e204e6578742072756e3a20323032322d31312d32302030343a32323a34332b30303a30302e222c20226475726174696f6e223a2031312e302c2022657865637574655f73756363657373223a20747275657d2c207b22746f6f6c5f63616c6c5f6964223a202263616c6c5f6334396563636336346665653439306562323139222c2022746f6f6c5f6e616d65223a202263726f6e222c202261726773223a20227b5c22616374696f6e5c223a205c226164645c222c205c226e616d655c223a205c226c6561705c222c205c226d6573736167655c223a205c224974206973206c656170206461792e5c222c205c2263726f6e5f657870725c223a205c223020392032392032202a5c222c205c2274696d657a6f6e655c223a205c224575726f70652f4f736c6f5c227d222c20227265736f6c7665645f61726773223a207b22616374696f6e223a2022616464222c20226e616d65223a20226c656170222c20226d657373616765223a20224974206973206c656170206461792e222c202263726f6e5f65787072223a20223020392032392032202a222c202274696d657a6f6e65223a20224575726f70652f4f736c6f227d2c2022726573756c74223a202243726561746564206a6f6220276c65617027202869643a2036666233303565362c2063726f6e203020392032392032202a20284575726f70652f4f736c6f29292e204e6578742072756e3a20323032342d30322d32392030383a30303a30302b30303a30302e222c20226475726174696f6e223a2033312e352c2022657865637574655f73756363657373223a20747275657d5d2c20226167656e745f7475726e73223a205b7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a2022222c2022746f6f6c5f63616c6c73223a205b7b22746f6f6c5f63616c6c5f6964223a202263616c6c5f6465303562303566333438663438636339316561222c2022746f6f6c5f6e616d65223a202263726f6e222c202261726773223a20227b5c22616374696f6e5c223a205c226164645c222c205c226e616d655c223a205c226f76656e5c222c205c226d6573736167655c223a205c22436865636b20746865206f76656e2e5c222c205c2261745c223a205c22323032322d31312d32305430343a32323a34332e3030303138315c227d222c20227265736f6c7665645f61726773223a207b22616374696f6e223a2022616464222c20226e616d65223a20226f76656e222c20226d657373616765223a2022436865636b20746865206f76656e2e222c20226174223a2022323032322d31312d32305430343a32323a34332e303030313831227d2c2022726573756c74223a202243726561746564206a6f6220276f76656e27202869643a2039396231396634632c20617420323032322d31312d32302030343a32323a34332b30303a3030292e204e6578742072756e3a20323032322d31312d32302030343a32323a34332b30303a30302e222c20226475726174696f6e223a2031312e302c2022657865637574655f73756363657373223a20747275657d2c207b22746f6f6c5f63616c6c5f6964223a202263616c6c5f6334396563636336346665653439306562323139222c2022746f6f6c5f6e616d65223a202263726f6e222c202261726773223a20227b5c22616374696f6e5c223a205c226164645c222c205c226e616d655c223a205c226c6561705c222c205c226d6573736167655c223a205c224974206973206c656170206461792e5c222c205c2263726f6e5f657870725c223a205c223020392032392032202a5c222c205c2274696d657a6f6e655c223a205c224575726f70652f4f736c6f5c227d222c20227265736f6c7665645f61726773223a207b22616374696f6e223a2022616464222c20226e616d65223a20226c656170222c20226d657373616765223a20224974206973206c656170206461792e222c202263726f6e5f65787072223a20223020392032392032202a222c202274696d657a6f6e65223a20224575726f70652f4f736c6f227d2c2022726573756c74223a202243726561746564206a6f6220276c65617027202869643a2036666233303565362c2063726f6e203020392032392032202a20284575726f70652f4f736c6f29292e204e6578742072756e3a20323032342d30322d32392030383a30303a30302b30303a30302e222c20226475726174696f6e223a2033312e352c2022657865637574655f73756363657373223a20747275657d5d2c202274696d657374616d70223a2022323032322d31312d32305430333a32333a31372e303737333238227d5d7d0a');
INSERT INTO public.files VALUES ('sessions/cli__default__5b565a33b80b75dc462328a6%3Abackground~88ed3b1f9f683dbc.jsonl', 0, '\x7b225f74797065223a20226d65746164617461222c202273657373696f6e5f6b6579223a2022636c695f5f64656661756c745f5f3562353635613333623830623735646334363233323861363a6261636b67726f756e64222c202273657373696f6e5f6b65795f6669656c6473223a207b2274797065223a2022636c69222c20226368616e6e656c5f6964223a202264656661756c74222c2022636861745f6964223a20223562353635613333623830623735646334363233323861363a6261636b67726f756e64227d2c2022637265617465645f6174223a2022323032322d31312d32305430333a32333a33302e393335373136222c2022757064617465645f6174223a2022323032322d31312d32305430333a32333a33302e393335373136222c20226d65746164617461223a207b22736b69705f686561727462656174223a20747275657d7d0a7b22726f6c65223a202275736572222c2022636f6e74656e74223a202244656c656761746520746865207361696c732e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a33302e383534323831222c20226d6573736167655f6964223a20223538383930383639653537343436646238613465353232656132653235663461222c202273656e6465725f6964223a2022616e6f6e796d6f7573227d0a7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a2022497420697320756e646572207761792e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a33302e393330383133222c20226d6573736167655f6964223a20226c635f31633861653537372d383064332d343362622d623861372d653439663637373766346565222c2022726573706f6e73655f6964223a20223538383930383639653537343436646238613465353232656132653235663461222c202273656e6465725f6964223a2022616e6f6e796d6f7573222c2022746f6b656e5f7573616765223a207b2270726f6d70745f746f6b656e73223a20323336312c2022636f6d706c6574696f6e5f746f6b656e73223a20322c2022746f74616c5f746f6b656e73223a20323336332c202263616368655f726561645f696e7075745f746f6b656e73223a20307d2c2022726561736f6e696e675f636f6e74656e74223a206e756c6c2c2022746f6f6c735f75736564223a205b7b22746f6f6c5f63616c6c5f6964223a202263616c6c5f3032616234313064393039373464383661623666222c2022746f6f6c5f6e616d65223a2022737061776e222c202261726773223a20227b5c227461736b5c223a205c22436f756e7420746865207361696c732e5c222c205c226c6162656c5c223a205c227361696c735c227d222c20227265736f6c7665645f61726773223a207b227461736b223a2022436f756e7420746865207361696c732e222c20226c6162656c223a20227361696c73227d2c2022726573756c74223a20225375626167656e74205b7361696c735d2073746172746564202869643a203438653538386265292e2049747320726573756c742077696c6c2061727269766520696e207468697320636861742e222c20226475726174696f6e223a20362e312c2022657865637574655f73756363657373223a20747275657d5d2c20226167656e745f7475726e73223a205b7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a2022222c2022746f6f6c5f63616c6c73223a205b7b22746f6f6c5f63616c6c5f6964223a202263616c6c5f3032616234313064393039373464383661623666222c2022746f6f6c5f6e616d65223a2022737061776e222c202261726773223a20227b5c227461736b5c223a205c22436f756e7420746865207361696c732e5c222c205c226c6162656c5c223a205c227361696c735c227d222c20227265736f6c7665645f61726773223a207b227461736b223a2022436f756e7420746865207361696c732e222c20226c6162656c223a20227361696c73227d2c2022726573756c74223a20225375626167656e74205b7361696c735d2073746172746564202869643a203438653538386265292e2049747320726573756c742077696c6c2061727269766520696e207468697320636861742e222c20226475726174696f6e223a20362e312c2022657865637574655f73756363657373223a20747275657d5d2c202274696d657374616d70223a2022323032322d31312d32305430333a32333a33302e393330373931227d5d7d0a');
INSERT INTO public.files VALUES ('sessions/telegram__4242__12~b2692336eb3c5c7f.jsonl', 0, '\x7b225f74797065223a20226d65746164617461222c202273657373696f6e5f6b6579223a202274656c656772616d5f5f343234325f5f3132222c202273657373696f6e5f6b65795f6669656c6473223a207b2274797065223a202274656c656772616d222c20226368616e6e656c5f6964223a202234323432222c2022636861745f6964223a20223132227d2c2022637265617465645f6174223a2022323032322d31312d32305430333a32333a32342e323132353032222c2022757064617465645f6174223a2022323032322d31312d32305430333a32333a32342e323132353032222c20226d65746164617461223a207b7d7d0a7b22726f6c65223a202275736572222c2022636f6e74656e74223a2022537761702074686520776f6f6c20666f722073696c6b2e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a32342e313832303135222c20226d6573736167655f6964223a20226363336463303466666163393436313938636462653536626162316266373232222c202273656e6465725f6964223a202231327c626f62227d0a7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a20224d617920492072756e2060656469745f66696c6560207769746820746869733f5c6e5c6e6060606a736f6e5c6e7b5c6e205c22706174685c223a205c22636172676f2e7478745c222c5c6e205c226f6c645f746578745c223a205c22776f6f6c5c222c5c6e205c226e65775f746578745c223a205c2273696c6b5c225c6e7d5c6e6060605c6e5c6e416e73776572202f617070726f76652c206f72202f64656e79205b726561736f6e5d2e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a32342e323130373332222c20226d6573736167655f6964223a202261736b2d3839636535636465222c2022617070726f76616c223a20223839636535636465227d0a');
INSERT INTO public.files VALUES ('sessions/cli__default__default~eac24948d2f62c4d.jsonl', 0, '\x7b225f74797065223a20226d65746164617461222c202273657373696f6e5f6b6579223a2022636c695f5f64656661756c745f5f64656661756c74222c202273657373696f6e5f6b65795f6669656c6473223a207b2274797065223a2022636c69222c20226368616e6e656c5f6964223a202264656661756c74222c2022636861745f6964223a202264656661756c74227d2c2022637265617465645f6174223a2022323032322d31312d32305430333a32333a32362e383732303638222c2022757064617465645f6174223a2022323032322d31312d32305430333a32333a32372e363139383932222c20226d65746164617461223a207b22736b69705f686561727462656174223a2066616c73657d7d0a7b22726f6c65223a202275736572222c2022636f6e74656e74223a202248656c6c6f2066726f6d20746865207465726d696e616c2e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a32362e373737343034222c20226d6573736167655f6964223a20223562353138353264376437623461346339303939646338376133343738663832222c202273656e6465725f6964223a202275736572227d0a7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a20226f6b222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a32362e383633383131222c20226d6573736167655f6964223a20226c635f30363233353332652d643864332d343233372d386136392d343536613136666439383730222c2022726573706f6e73655f6964223a20223562353138353264376437623461346339303939646338376133343738663832222c202273656e6465725f6964223a202275736572222c2022746f6b656e5f7573616765223a207b2270726f6d70745f746f6b656e73223a20313231372c2022636f6d706c6574696f6e5f746f6b656e73223a20312c2022746f74616c5f746f6b656e73223a20313231382c202263616368655f726561645f696e7075745f746f6b656e73223a20307d2c2022726561736f6e696e675f636f6e74656e74223a206e756c6c2c2022746f6f6c735f75736564223a206e756c6c2c20226167656e745f7475726e73223a206e756c6c7d0a');
INSERT INTO public.files VALUES ('sessions/cli__default__default~eac24948d2f62c4d.jsonl', 1, '\x7b22726f6c65223a202275736572222c2022636f6e74656e74223a20225b5363686564756c6564206a6f6220277461722720286139613438313836292c2064756520323032322d31312d32302030333a32333a33302b30303a30302e204e6f626f647920686173206a757374207772697474656e20746869732c20616e64206974206d757374206e6f74206265207363686564756c656420616761696e2e20496620697420697320612072656d696e6465722c206769766520697420746f207468652075736572206e6f7720617320796f757220616e737765723b2069662069742069732061207461736b2c20646f20697420616e64207265706f72742e5d5c6e546172207468652068756c6c2e222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a33302e303136393433222c20226d6573736167655f6964223a20223262343137613134373539303466343439323336656335303265393338626665222c202273656e6465725f6964223a202275736572222c20226361757365223a202263726f6e227d0a7b22726f6c65223a2022617373697374616e74222c2022636f6e74656e74223a20226f6b222c202274696d657374616d70223a2022323032322d31312d32305430333a32333a33302e303836303336222c20226d6573736167655f6964223a20226c635f34653732306430312d626164342d343965302d626536642d386434633738636537333265222c2022726573706f6e73655f6964223a20223262343137613134373539303466343439323336656335303265393338626665222c202273656e6465725f6964223a202275736572222c2022746f6b656e5f7573616765223a207b2270726f6d70745f746f6b656e73223a20313330312c2022636f6d706c6574696f6e5f746f6b656e73223a20312c2022746f74616c5f746f6b656e73223a20313330322c202263616368655f726561645f696e7075745f746f6b656e73223a20307d2c2022726561736f6e696e675f636f6e74656e74223a206e756c6c2c2022746f6f6c735f75736564223a206e756c6c2c20226167656e745f7475726e73223a206e756c6c7d0a');
INSERT INTO public.files VALUES ('cron/jobs.json', 0, '\x7b0a20202276657273696f6e223a20312c0a2020226a6f6273223a205b0a202020207b0a202020202020226964223a20223939623139663463222c0a202020202020226e616d65223a20226f76656e222c0a20202020202022656e61626c6564223a20747275652c0a202020202020227363686564756c65223a207b0a2020202020202020226b696e64223a20226174222c0a20202020202020202261744d73223a20313636383931383136333030302c0a20202020202020202265766572794d73223a206e756c6c2c0a20202020202020202265787072223a206e756c6c2c0a202020202020202022747a223a206e756c6c0a2020202020207d2c0a202020202020227061796c6f6164223a207b0a2020202020202020226b696e64223a20226167656e745f7475726e222c0a2020202020202020226d657373616765223a2022436865636b20746865206f76656e2e222c0a20202020202020202264656c69766572223a20747275652c0a20202020202020202273657373696f6e5f6b65795f737472223a20227b5c22747970655c223a5c2274656c656772616d5c222c5c226368616e6e656c5f69645c223a5c22343234325c222c5c22636861745f69645c223a5c2231315c227d222c0a2020202020202020226368616e6e656c5f6d65746164617461223a207b7d2c0a2020202020202020226f726967696e223a207b0a20202020202020202020226b6579223a207b0a2020202020202020202020202274797065223a202274656c656772616d222c0a202020202020202020202020226368616e6e656c5f6964223a202234323432222c0a20202020202020202020202022636861745f6964223a20223131220a202020202020202020207d2c0a202020202020202020202273656e6465725f6964223a202231317c616c696365222c0a202020202020202020202273656e6465725f6e616d65223a2022222c0a20202020202020202020226d65746164617461223a207b7d2c0a202020202020202020202264697361626c65645f746f6f6c73223a205b5d2c0a20202020202020202020226f6e6c795f746f6f6c73223a206e756c6c2c0a20202020202020202020226d656d6f72795f7065657273223a205b5d2c0a20202020202020202020226361757365223a202275736572222c0a2020202020202020202022616c6961736573223a205b0a202020202020202020202020223131222c0a20202020202020202020202022616c696365222c0a2020202020202020202020202240616c696365220a202020202020202020205d2c0a202020202020202020202263616c6c6572223a206e756c6c0a20202020202020207d0a2020202020207d2c0a202020202020227374617465223a207b0a2020202020202020226e65787452756e41744d73223a20313636383931383136333030302c0a2020202020202020226c61737452756e41744d73223a206e756c6c2c0a2020202020202020226c617374537461747573223a206e756c6c2c0a2020202020202020226c6173744572726f72223a206e756c6c0a2020202020207d2c0a202020202020226372656174656441744d73223a20313636383931343539373034332c0a202020202020227570646174656441744d73223a20313636383931343539373034332c0a2020202020202264656c657465416674657252756e223a20747275650a202020207d2c0a202020207b0a202020202020226964223a20223666623330356536222c0a202020202020226e616d65223a20226c656170222c0a20202020202022656e61626c6564223a20747275652c0a202020202020227363686564756c65223a207b0a2020202020202020226b696e64223a202263726f6e222c0a20202020202020202261744d73223a206e756c6c2c0a20202020202020202265766572794d73223a206e756c6c2c0a20202020202020202265787072223a20223020392032392032202a222c0a202020202020202022747a223a20224575726f70652f4f736c6f220a2020202020207d2c0a202020202020227061796c6f6164223a207b0a2020202020202020226b696e64223a20226167656e745f7475726e222c0a2020202020202020226d657373616765223a20224974206973206c656170206461792e222c0a20202020202020202264656c69766572223a20747275652c0a20202020202020202273657373696f6e5f6b65795f737472223a20227b5c22747970655c223a5c2274656c656772616d5c222c5c226368616e6e656c5f69645c223a5c22343234325c222c5c22636861745f69645c223a5c2231315c227d222c0a2020202020202020226368616e6e656c5f6d65746164617461223a207b7d2c0a2020202020202020226f726967696e223a207b0a20202020202020202020226b6579223a207b0a2020202020202020202020202274797065223a202274656c656772616d222c0a202020202020202020202020226368616e6e656c5f6964223a202234323432222c0a20202020202020202020202022636861745f6964223a20223131220a202020202020202020207d2c0a202020202020202020202273656e6465725f6964223a202231317c616c696365222c0a202020202020202020202273656e6465725f6e616d65223a2022222c0a20202020202020202020226d65746164617461223a207b7d2c0a202020202020202020202264697361626c65645f746f6f6c73223a205b5d2c0a20202020202020202020226f6e6c795f746f6f6c73223a206e756c6c2c0a20202020202020202020226d656d6f72795f7065657273223a205b5d2c0a20202020202020202020226361757365223a202275736572222c0a2020202020202020202022616c6961736573223a205b0a202020202020202020202020223131222c0a20202020202020202020202022616c696365222c0a2020202020202020202020202240616c696365220a202020202020202020205d2c0a202020202020202020202263616c6c6572223a206e756c6c0a20202020202020207d0a2020202020207d2c0a202020202020227374617465223a207b0a2020202020202020226e65787452756e41744d73223a20313730393139333630303030302c0a2020202020202020226c61737452756e41744d73223a206e756c6c2c0a2020202020202020226c617374537461747573223a206e756c6c2c0a2020202020202020226c6173744572726f72223a206e756c6c0a2020202020207d2c0a202020202020226372656174656441744d73223a20313636383931343539373036342c0a202020202020227570646174656441744d73223a20313636383931343539373036342c0a2020202020202264656c657465416674657252756e223a2066616c73650a202020207d2c0a202020207b0a202020202020226964223a20226139613438313836222c0a202020202020226e616d65223a2022746172222c0a20202020202022656e61626c6564223a2066616c73652c0a202020202020227363686564756c65223a207b0a2020202020202020226b696e64223a20226576657279222c0a20202020202020202261744d73223a206e756c6c2c0a20202020202020202265766572794d73223a2033313533363030303030302c0a20202020202020202265787072223a206e756c6c2c0a202020202020202022747a223a206e756c6c0a2020202020207d2c0a202020202020227061796c6f6164223a207b0a2020202020202020226b696e64223a20226167656e745f7475726e222c0a2020202020202020226d657373616765223a2022546172207468652068756c6c2e222c0a20202020202020202264656c69766572223a2066616c73652c0a20202020202020202273657373696f6e5f6b65795f737472223a20227b5c22747970655c223a5c22636c695c222c5c226368616e6e656c5f69645c223a5c2264656661756c745c222c5c22636861745f69645c223a5c2264656661756c745c227d222c0a2020202020202020226368616e6e656c5f6d65746164617461223a207b7d2c0a2020202020202020226f726967696e223a207b0a20202020202020202020226b6579223a207b0a2020202020202020202020202274797065223a2022636c69222c0a202020202020202020202020226368616e6e656c5f6964223a202264656661756c74222c0a20202020202020202020202022636861745f6964223a202264656661756c74220a202020202020202020207d2c0a202020202020202020202273656e6465725f6964223a202275736572222c0a202020202020202020202273656e6465725f6e616d65223a2022222c0a20202020202020202020226d65746164617461223a207b7d2c0a202020202020202020202264697361626c65645f746f6f6c73223a205b5d2c0a20202020202020202020226f6e6c795f746f6f6c73223a206e756c6c2c0a20202020202020202020226d656d6f72795f7065657273223a205b5d2c0a20202020202020202020226361757365223a202275736572222c0a2020202020202020202022616c6961736573223a205b5d2c0a202020202020202020202263616c6c6572223a206e756c6c0a20202020202020207d0a2020202020207d2c0a202020202020227374617465223a207b0a2020202020202020226e65787452756e41744d73223a206e756c6c2c0a2020202020202020226c61737452756e41744d73223a20313636383931343631303031362c0a2020202020202020226c617374537461747573223a20226f6b222c0a2020202020202020226c6173744572726f72223a206e756c6c0a2020202020207d2c0a202020202020226372656174656441744d73223a20313636383931343630383336352c0a202020202020227570646174656441744d73223a20313636383931343631303832352c0a2020202020202264656c657465416674657252756e223a2066616c73650a202020207d0a20205d0a7d');


--
-- Data for Name: inbox; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.inbox VALUES (28, 'b7da5c481f544953af2667e8ed2f8e38', 'cli__default__5b565a33b80b75dc462328a6:steered', 'cli__default__5b565a33b80b75dc462328a6:steered', '{"origin":{"key":{"type":"cli","channel_id":"default","chat_id":"5b565a33b80b75dc462328a6:steered"},"sender_id":"anonymous","sender_name":"","metadata":{"self_declared_sender":true},"disabled_tools":["message"],"only_tools":null,"memory_peers":[],"cause":"user","aliases":[],"caller":null},"text":"Then head north.","attachments":[],"id":"b97871d0e4a14bd68ef512945363642b","need_reply":true,"deliver":false,"sent_at":"2022-11-20T03:23:31.071724+00:00","aside":null,"label":"","verdict":null,"instructions":"","earlier":null}', 1, 0, '2d4465553c2e418caee88208efc7cc1e', 0);
INSERT INTO public.inbox VALUES (25, '8468c6055bd04260998796dab357edbb', 'aside__subagent-48e588be__cli__default__5b565a33b80b75dc462328a6:background', 'cli__default__5b565a33b80b75dc462328a6:background', '{"origin":{"key":{"type":"cli","channel_id":"default","chat_id":"5b565a33b80b75dc462328a6:background"},"sender_id":"anonymous","sender_name":"","metadata":{"self_declared_sender":true},"disabled_tools":["message"],"only_tools":null,"memory_peers":[],"cause":"user","aliases":[],"caller":null},"text":"Count the sails.","attachments":[],"id":"spawn:58890869e57446db8a4e522ea2e25f4a:2:0","need_reply":true,"deliver":false,"sent_at":"2022-11-20T03:23:30.897893+00:00","aside":"subagent-48e588be","label":"sails","verdict":null,"instructions":"","earlier":null}', 0, 0, '2d4465553c2e418caee88208efc7cc1e', 1);
INSERT INTO public.inbox VALUES (23, '8c1f1a7e0a3c4bc6b624b9dd70404acb', 'telegram__4242__-100987', 'telegram__4242__-100987', '{"origin":{"key":{"type":"telegram","channel_id":"4242","chat_id":"-100987"},"sender_id":"11|alice","sender_name":"Alice","metadata":{"question":9012,"thread":"7"},"disabled_tools":[],"only_tools":null,"memory_peers":[],"cause":"user","aliases":["11","alice","@alice"],"caller":null},"text":"Pay the crew.","attachments":[],"id":"-100987:9012","need_reply":true,"deliver":true,"sent_at":"2022-11-20T03:23:30.852376+00:00","aside":null,"label":"","verdict":null,"instructions":"","earlier":null}', 0, 0, '2d4465553c2e418caee88208efc7cc1e', 1);
INSERT INTO public.inbox VALUES (26, 'efcf968a133f4132a80f35880350dd27', 'cli__default__5b565a33b80b75dc462328a6:waiting', 'cli__default__5b565a33b80b75dc462328a6:waiting', '{"origin":{"key":{"type":"cli","channel_id":"default","chat_id":"5b565a33b80b75dc462328a6:waiting"},"sender_id":"anonymous","sender_name":"","metadata":{"self_declared_sender":true},"disabled_tools":["message"],"only_tools":null,"memory_peers":[],"cause":"user","aliases":[],"caller":null},"text":"Delegate the oars.","attachments":[],"id":"5373f49c096a4922870fef321a6170bf","need_reply":true,"deliver":false,"sent_at":"2022-11-20T03:23:30.956298+00:00","aside":null,"label":"","verdict":null,"instructions":"","earlier":null}', 0, 0, '2d4465553c2e418caee88208efc7cc1e', 1);
INSERT INTO public.inbox VALUES (27, '48d45325769b4f8abecf67ea2a89cb56', 'cli__default__5b565a33b80b75dc462328a6:steered', 'cli__default__5b565a33b80b75dc462328a6:steered', '{"origin":{"key":{"type":"cli","channel_id":"default","chat_id":"5b565a33b80b75dc462328a6:steered"},"sender_id":"anonymous","sender_name":"","metadata":{"self_declared_sender":true},"disabled_tools":["message"],"only_tools":null,"memory_peers":[],"cause":"user","aliases":[],"caller":null},"text":"Raise the anchor.","attachments":[],"id":"35a8a56c5bcf494dbb34b4aa26f74ff1","need_reply":true,"deliver":false,"sent_at":"2022-11-20T03:23:30.962547+00:00","aside":null,"label":"","verdict":null,"instructions":"","earlier":null}', 0, 0, '2d4465553c2e418caee88208efc7cc1e', 1);
INSERT INTO public.inbox VALUES (30, '1ff6e565c4cb4326b114591d51e6d9a0', 'telegram__4242__-100987', 'telegram__4242__-100987', '{"origin":{"key":{"type":"telegram","channel_id":"4242","chat_id":"-100987"},"sender_id":"12|bob","sender_name":"Bob","metadata":{"question":9013,"thread":"8"},"disabled_tools":[],"only_tools":null,"memory_peers":[],"cause":"user","aliases":["12","bob","@bob"],"caller":null},"text":"When do we eat?","attachments":[],"id":"-100987:9013","need_reply":true,"deliver":true,"sent_at":"2022-11-20T03:23:31.080268+00:00","aside":null,"label":"","verdict":null,"instructions":"","earlier":null}', 1, 0, '2d4465553c2e418caee88208efc7cc1e', 0);


--
-- Data for Name: model_calls; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.model_calls VALUES (1, 1668914590.379481, 'cli__default__ef260e9aa3c673af240d17a2:backlog', '8bd0ac62216843e9877105141fecff09', 'cli:anonymous', 'openai/house-model', 'chat', 1930, 0, 1, 1931, 0.001932);
INSERT INTO public.model_calls VALUES (2, 1668914590.530056, 'cli__default__ef260e9aa3c673af240d17a2:expired', '3ae4adbfe04343a0b23b8dff95de1261', 'cli:anonymous', 'openai/house-model', 'chat', 1929, 0, 1, 1930, 0.001931);
INSERT INTO public.model_calls VALUES (3, 1668914595.410087, 'cli__default__5b565a33b80b75dc462328a6:tools', 'cb1fc4a147204073ab6b74c7e1ba9098', 'cli:ann', 'openai/house-model', 'chat', 1138, 0, 1, 1139, 0.00114);
INSERT INTO public.model_calls VALUES (4, 1668914595.439299, 'cli__default__5b565a33b80b75dc462328a6:tools', 'cb1fc4a147204073ab6b74c7e1ba9098', 'cli:ann', 'openai/house-model', 'chat', 1219, 0, 1, 1220, 0.001221);
INSERT INTO public.model_calls VALUES (5, 1668914595.464127, 'cli__default__5b565a33b80b75dc462328a6:tools', 'cb1fc4a147204073ab6b74c7e1ba9098', 'cli:ann', 'openai/house-model', 'chat', 1415, 100, 1, 1416, 0.001417);
INSERT INTO public.model_calls VALUES (6, 1668914595.565986, 'cli__default__5b565a33b80b75dc462328a6:image', 'c5b1311c0f7f49648a595c655ee18c34', 'cli:anonymous', 'openai/house-model', 'chat', 1193, 0, 1, 1194, 0.001195);
INSERT INTO public.model_calls VALUES (7, 1668914595.627489, 'cli__default__5b565a33b80b75dc462328a6:reasoning', '4b194123ef4e4aef80a59dd820996e53', 'cli:anonymous', 'openai/house-model', 'chat', 1136, 0, 1, 1137, 0.001138);
INSERT INTO public.model_calls VALUES (8, 1668914595.637491, 'cli__default__5b565a33b80b75dc462328a6:reasoning', '4b194123ef4e4aef80a59dd820996e53', 'cli:anonymous', 'openai/house-model', 'chat', 1270, 0, 1, 1271, 0.001272);
INSERT INTO public.model_calls VALUES (9, 1668914595.670327, 'cli__default__5b565a33b80b75dc462328a6:archived', '8fb8a772db5642479eb9c98087201cbd', 'cli:anonymous', 'openai/house-model', 'chat', 1139, 0, 1, 1140, 0.001141);
INSERT INTO public.model_calls VALUES (10, 1668914595.722561, 'cli__default__5b565a33b80b75dc462328a6:archived', '5cabc5b23d124280811a509d8cb34903', 'cli:anonymous', 'openai/house-model', 'chat', 1136, 0, 1, 1137, 0.001138);
INSERT INTO public.model_calls VALUES (11, 1668914595.751337, 'cli__default__5b565a33b80b75dc462328a6:compacted', '40d9880a7d354309a8b49abc87d0d1a2', 'cli:anonymous', 'openai/house-model', 'chat', 1139, 0, 1, 1140, 0.001141);
INSERT INTO public.model_calls VALUES (12, 1668914595.772869, 'cli__default__5b565a33b80b75dc462328a6:compacted', 'f431499a5330416a9b1afb80946354a9', 'cli:anonymous', 'openai/house-model', 'compaction', 148, 0, 1, 149, 0.00015);
INSERT INTO public.model_calls VALUES (13, 1668914595.79904, 'cli__default__5b565a33b80b75dc462328a6:compacted', '942e0a06c50b485184b26f431c1e91a8', 'cli:anonymous', 'openai/house-model', 'chat', 1154, 0, 1, 1155, 0.001156);
INSERT INTO public.model_calls VALUES (14, 1668914595.843159, 'cli__default__5b565a33b80b75dc462328a6:chosen', '1bbd8312de404d94a3aa9781d8434c55', 'cli:anonymous', 'openai/small-model', 'chat', 1137, 0, 1, 1138, NULL);
INSERT INTO public.model_calls VALUES (15, 1668914595.897988, 'cli__default__5b565a33b80b75dc462328a6:reused', 'aefe3dfc75b14560ab25aabdecb998bd', 'cli:anonymous', 'openai/house-model', 'chat', 1136, 0, 1, 1137, 0.001138);
INSERT INTO public.model_calls VALUES (16, 1668914595.936149, 'cli__default__5b565a33b80b75dc462328a6:reused:a843d0bc01f647e4aba9c974fdb3f9c5', '201dfb8fdd424ceeb91060a0451e8855', 'cli:anonymous', 'openai/house-model', 'chat', 1136, 0, 1, 1137, 0.001138);
INSERT INTO public.model_calls VALUES (17, 1668914595.972776, 'telegram__4242__11', 'a52b68bf65514d85b9279b843e7e9449', 'telegram:11', 'openai/house-model', 'chat', 1278, 0, 1, 1279, 0.00128);
INSERT INTO public.model_calls VALUES (18, 1668914597.026029, 'telegram__4242__11', '09f6db9de8504d559eb07a9201c7a344', 'telegram:11', 'openai/house-model', 'chat', 1308, 0, 1, 1309, 0.00131);
INSERT INTO public.model_calls VALUES (19, 1668914597.073948, 'telegram__4242__11', '09f6db9de8504d559eb07a9201c7a344', 'telegram:11', 'openai/house-model', 'chat', 1514, 0, 1, 1515, 0.001516);
INSERT INTO public.model_calls VALUES (20, 1668914603.141146, 'telegram__4242__-100987', 'f5efd227b95348ee952ad0b1e471282c', 'telegram:11', 'openai/house-model', 'chat', 1217, 0, 1, 1218, 0.001219);
INSERT INTO public.model_calls VALUES (21, 1668914604.202815, 'telegram__4242__12', 'cc3dc04ffac946198cdbe56bab1bf722', 'telegram:12', 'openai/house-model', 'chat', 1217, 0, 1, 1218, 0.001219);
INSERT INTO public.model_calls VALUES (22, 1668914606.840103, 'cli__default__default', '5b51852d7d7b4a4c9099dc87a3478f82', 'cli:user', 'openai/house-model', 'chat', 1217, 0, 1, 1218, 0.001219);
INSERT INTO public.model_calls VALUES (23, 1668914610.081234, 'cli__default__default', '2b417a1475904f449236ec502e938bfe', 'cli:user', 'openai/house-model', 'cron', 1301, 0, 1, 1302, 0.001303);
INSERT INTO public.model_calls VALUES (24, 1668914610.888684, 'telegram__4242__-100987', '8c1f1a7e0a3c4bc6b624b9dd70404acb', 'telegram:11', 'openai/house-model', 'chat', 1254, 0, 1, 1255, 0.001256);
INSERT INTO public.model_calls VALUES (25, 1668914610.885611, 'cli__default__5b565a33b80b75dc462328a6:background', '58890869e57446db8a4e522ea2e25f4a', 'cli:anonymous', 'openai/house-model', 'chat', 1137, 0, 1, 1138, 0.001139);
INSERT INTO public.model_calls VALUES (26, 1668914610.919103, 'cli__default__5b565a33b80b75dc462328a6:background', '58890869e57446db8a4e522ea2e25f4a', 'cli:anonymous', 'openai/house-model', 'chat', 1224, 0, 1, 1225, 0.001226);
INSERT INTO public.model_calls VALUES (27, 1668914610.922962, 'telegram__4242__-100987', '8c1f1a7e0a3c4bc6b624b9dd70404acb', 'telegram:11', 'openai/house-model', 'chat', 1321, 0, 1, 1322, 0.001323);
INSERT INTO public.model_calls VALUES (28, 1668914610.939256, 'cli__default__5b565a33b80b75dc462328a6:background', '8468c6055bd04260998796dab357edbb', 'cli:anonymous', 'openai/house-model', 'subagent', 931, 0, 1, 932, 0.000933);
INSERT INTO public.model_calls VALUES (29, 1668914611.020559, 'cli__default__5b565a33b80b75dc462328a6:steered', '48d45325769b4f8abecf67ea2a89cb56', 'cli:anonymous', 'openai/house-model', 'chat', 1137, 0, 1, 1138, 0.001139);
INSERT INTO public.model_calls VALUES (30, 1668914611.02519, 'cli__default__5b565a33b80b75dc462328a6:waiting', 'efcf968a133f4132a80f35880350dd27', 'cli:anonymous', 'openai/house-model', 'chat', 1137, 0, 1, 1138, 0.001139);
INSERT INTO public.model_calls VALUES (31, 1668914611.061179, 'cli__default__5b565a33b80b75dc462328a6:waiting', 'efcf968a133f4132a80f35880350dd27', 'cli:anonymous', 'openai/house-model', 'subagent', 930, 0, 1, 931, 0.000932);
INSERT INTO public.model_calls VALUES (32, 1668914611.115118, 'telegram__4242__11', '6d170d5c53e04f5499110b933ccd7f60', 'telegram:11', 'openai/house-model', 'chat', 1546, 0, 1, 1547, 0.001548);
INSERT INTO public.model_calls VALUES (33, 1668914611.135403, 'telegram__4242__11', '6d170d5c53e04f5499110b933ccd7f60', 'telegram:11', 'openai/house-model', 'chat', 1616, 0, 1, 1617, 0.001618);


--
-- Data for Name: outbox; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.outbox VALUES (6, 'telegram__4242__-100987', '{"origin":{"key":{"type":"telegram","channel_id":"4242","chat_id":"-100987"},"sender_id":"11|alice","sender_name":"Alice","metadata":{"question":9009,"thread":"7"},"disabled_tools":[],"only_tools":null,"memory_peers":[],"cause":"user","aliases":["11","alice","@alice"],"caller":null},"text":"This reply was refused for good.","attachments":[],"id":"2fc15b1859fb428d8b54d689ac9ea271","answers":"-100987:9009","choices":[]}', 1668914603.1566556, 1, 0, 'Telegram refused it: Chat not found.');
INSERT INTO public.outbox VALUES (9, 'telegram__4242__11', '{"origin":{"key":{"type":"telegram","channel_id":"4242","chat_id":"11"},"sender_id":"11|alice","sender_name":"","metadata":{},"disabled_tools":[],"only_tools":null,"memory_peers":[],"cause":"user","aliases":["11","alice","@alice"],"caller":null},"text":"That is all of it.","attachments":[],"id":"657cfddcd1e54e8fa9012fb8c8a744f0","answers":"11:9014","choices":[]}', 1668914611.145198, 0, 0, NULL);
INSERT INTO public.outbox VALUES (8, 'telegram__4242__11', '{"origin":{"key":{"type":"telegram","channel_id":"4242","chat_id":"11"},"sender_id":"11|alice","sender_name":"","metadata":{},"disabled_tools":[],"only_tools":null,"memory_peers":[],"cause":"user","aliases":["11","alice","@alice"],"caller":null},"text":"The list.","attachments":[{"location":"/tmp/vikinggraph-fixture/data/bot/workspace/media/1a76714b6df243cb8f22a255294f3be8.txt","media_type":"text/plain","name":"cargo.txt","detail":null}],"id":"432df17980ca47b398e8957a3524b62c","answers":null,"choices":[]}', 1668914611.1217043, 3, 0, NULL);


--
-- Data for Name: pairings; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.pairings VALUES ('telegram__4242', '12', '{"key":{"type":"telegram","channel_id":"4242","chat_id":"12"},"sender_id":"12|bob","sender_name":"Bob","metadata":{},"disabled_tools":[],"only_tools":null,"memory_peers":[],"cause":"user","aliases":["12","bob","@bob"],"caller":null}', 1668914600.7544765, NULL);
INSERT INTO public.pairings VALUES ('telegram__4242', '13', '{"key":{"type":"telegram","channel_id":"4242","chat_id":"13"},"sender_id":"13|mallory","sender_name":"Mallory","metadata":{},"disabled_tools":[],"only_tools":null,"memory_peers":[],"cause":"user","aliases":["13","mallory","@mallory"],"caller":null}', 1668914601.1032383, 'CWPWBTWM');


--
-- Data for Name: procrastinate_events; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.procrastinate_events VALUES (9, 5, 'deferred', '2022-11-20 03:23:15.243556+00');
INSERT INTO public.procrastinate_events VALUES (10, 6, 'deferred', '2022-11-20 03:23:15.260176+00');
INSERT INTO public.procrastinate_events VALUES (12, 5, 'started', '2022-11-20 03:23:15.268279+00');
INSERT INTO public.procrastinate_events VALUES (14, 6, 'started', '2022-11-20 03:23:15.276284+00');
INSERT INTO public.procrastinate_events VALUES (45, 23, 'deferred', '2022-11-20 03:23:17.268209+00');
INSERT INTO public.procrastinate_events VALUES (46, 24, 'deferred', '2022-11-20 03:23:17.27272+00');
INSERT INTO public.procrastinate_events VALUES (55, 29, 'deferred', '2022-11-20 03:23:30.852784+00');
INSERT INTO public.procrastinate_events VALUES (57, 29, 'started', '2022-11-20 03:23:30.858261+00');
INSERT INTO public.procrastinate_events VALUES (59, 31, 'deferred', '2022-11-20 03:23:30.898214+00');
INSERT INTO public.procrastinate_events VALUES (60, 31, 'started', '2022-11-20 03:23:30.905766+00');
INSERT INTO public.procrastinate_events VALUES (61, 32, 'deferred', '2022-11-20 03:23:30.958603+00');
INSERT INTO public.procrastinate_events VALUES (62, 32, 'started', '2022-11-20 03:23:30.974105+00');
INSERT INTO public.procrastinate_events VALUES (63, 33, 'deferred', '2022-11-20 03:23:30.978826+00');
INSERT INTO public.procrastinate_events VALUES (64, 33, 'started', '2022-11-20 03:23:30.990465+00');
INSERT INTO public.procrastinate_events VALUES (65, 34, 'deferred', '2022-11-20 03:23:31.071987+00');
INSERT INTO public.procrastinate_events VALUES (67, 36, 'deferred', '2022-11-20 03:23:31.082925+00');


--
-- Data for Name: procrastinate_jobs; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.procrastinate_jobs VALUES (5, 'duty-59435a433f079274', 'duty', 0, 'duty-59435a433f079274', NULL, '{"duty": "duty-59435a433f079274"}', 'doing', NULL, 0, false, 4);
INSERT INTO public.procrastinate_jobs VALUES (6, 'duty-6e9a1ab2a01b9882', 'duty', 0, 'duty-6e9a1ab2a01b9882', NULL, '{"duty": "duty-6e9a1ab2a01b9882"}', 'doing', NULL, 0, false, 4);
INSERT INTO public.procrastinate_jobs VALUES (23, 'duty-59435a433f079274', 'duty', 0, 'duty-59435a433f079274', NULL, '{"duty": "duty-59435a433f079274"}', 'todo', NULL, 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (24, 'duty-6e9a1ab2a01b9882', 'duty', 0, 'duty-6e9a1ab2a01b9882', NULL, '{"duty": "duty-6e9a1ab2a01b9882"}', 'todo', NULL, 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (29, 'turns', 'turn', 0, 'telegram__4242__-100987', NULL, '{"thread": "telegram__4242__-100987", "through": 23}', 'doing', NULL, 0, false, 3);
INSERT INTO public.procrastinate_jobs VALUES (31, 'turns', 'turn', 0, 'aside__subagent-48e588be__cli__default__5b565a33b80b75dc462328a6:background', NULL, '{"thread": "aside__subagent-48e588be__cli__default__5b565a33b80b75dc462328a6:background", "through": 25}', 'doing', NULL, 0, false, 3);
INSERT INTO public.procrastinate_jobs VALUES (32, 'turns', 'turn', 0, 'cli__default__5b565a33b80b75dc462328a6:waiting', NULL, '{"thread": "cli__default__5b565a33b80b75dc462328a6:waiting", "through": 26}', 'doing', NULL, 0, false, 3);
INSERT INTO public.procrastinate_jobs VALUES (33, 'turns', 'turn', 0, 'cli__default__5b565a33b80b75dc462328a6:steered', NULL, '{"thread": "cli__default__5b565a33b80b75dc462328a6:steered", "through": 27}', 'doing', NULL, 0, false, 3);
INSERT INTO public.procrastinate_jobs VALUES (34, 'turns', 'turn', 0, 'cli__default__5b565a33b80b75dc462328a6:steered', NULL, '{"thread": "cli__default__5b565a33b80b75dc462328a6:steered", "through": 28}', 'todo', NULL, 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (36, 'turns', 'turn', 0, 'telegram__4242__-100987', NULL, '{"thread": "telegram__4242__-100987", "through": 30}', 'todo', NULL, 0, false, NULL);


--
-- Data for Name: procrastinate_periodic_defers; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: procrastinate_workers; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.procrastinate_workers OVERRIDING SYSTEM VALUE VALUES (3, '2022-11-20 03:23:35.271671+00');
INSERT INTO public.procrastinate_workers OVERRIDING SYSTEM VALUE VALUES (4, '2022-11-20 03:23:35.3032+00');


--
-- Data for Name: seen; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.seen VALUES ('cli__default', '0b8b8f3d6d7d48efa6c1ef7b4d3d206e', 1668914590.1671925);
INSERT INTO public.seen VALUES ('cli__default', 'afedfa370fc444709a89ffa2df7ff1ea', 1668914590.4383216);
INSERT INTO public.seen VALUES ('cli__default', '7a3a62170135437aa9072be7d3d7dee8', 1668914595.2645464);
INSERT INTO public.seen VALUES ('cli__default', '1a288d2476e74161a9c4b032d6a8bcb8', 1668914595.5403857);
INSERT INTO public.seen VALUES ('cli__default', 'b06a150c718b455b9ecd6579f4bfd644', 1668914595.6097646);
INSERT INTO public.seen VALUES ('cli__default', '9a2a5222262040078011d3277cb28d75', 1668914595.6550891);
INSERT INTO public.seen VALUES ('cli__default', '7b18cf7535414f31bbafad104d2ca10b', 1668914595.6831045);
INSERT INTO public.seen VALUES ('cli__default', '68f8fd27fe4f4eb6a3c3827e764e1ff9', 1668914595.7029927);
INSERT INTO public.seen VALUES ('cli__default', '680aacf912c74e8188829620c768f1b3', 1668914595.7349885);
INSERT INTO public.seen VALUES ('cli__default', '4dae0996264146ecb83cdfa83095d9d3', 1668914595.7641537);
INSERT INTO public.seen VALUES ('cli__default', '8c6e3f7e6e094553832dcbc6a794e6b8', 1668914595.7837076);
INSERT INTO public.seen VALUES ('cli__default', '0b86ade6aae2407480bf0943eb6063d0', 1668914595.8112977);
INSERT INTO public.seen VALUES ('cli__default', '1a8a0abbdec14e28acefee71e0b6e371', 1668914595.8249195);
INSERT INTO public.seen VALUES ('cli__default', 'ae1c0fd9c9614f3d8441c0a95db67c7a', 1668914595.8559587);
INSERT INTO public.seen VALUES ('cli__default', '85c2d330038546fd83ac1a76bca45ec6', 1668914595.8826282);
INSERT INTO public.seen VALUES ('cli__default', '3b209c709ebcf1aba5c963e711c06f3e0a439f80de9f1722bef46b3b7fcad41e', 1668914595.9211125);
INSERT INTO public.seen VALUES ('telegram__4242', '11:9000', 1668914595.9542427);
INSERT INTO public.seen VALUES ('telegram__4242', '11:9002', 1668914597.0043156);
INSERT INTO public.seen VALUES ('telegram__4242', '-100987:9009', 1668914603.1141555);
INSERT INTO public.seen VALUES ('telegram__4242', '12:9010', 1668914604.1833968);
INSERT INTO public.seen VALUES ('cli__default', '88b3951fc10041f79804fa59e985e5f7', 1668914606.779404);
INSERT INTO public.seen VALUES ('cli__default', 'cron:a9a48186:1668914610016', 1668914610.0188963);
INSERT INTO public.seen VALUES ('telegram__4242', '-100987:9012', 1668914610.8537638);
INSERT INTO public.seen VALUES ('cli__default', 'edffae2995da4e2fb41e8fedb92b4c85', 1668914610.855925);
INSERT INTO public.seen VALUES ('cli__default', 'spawn:58890869e57446db8a4e522ea2e25f4a:2:0', 1668914610.8991234);
INSERT INTO public.seen VALUES ('cli__default', '5373f49c096a4922870fef321a6170bf', 1668914610.9608939);
INSERT INTO public.seen VALUES ('cli__default', '35a8a56c5bcf494dbb34b4aa26f74ff1', 1668914610.9806705);
INSERT INTO public.seen VALUES ('cli__default', 'b97871d0e4a14bd68ef512945363642b', 1668914611.0729477);
INSERT INTO public.seen VALUES ('telegram__4242', '11:9014', 1668914611.0825047);
INSERT INTO public.seen VALUES ('telegram__4242', '-100987:9013', 1668914611.0836825);


--
-- Data for Name: sessions; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.sessions VALUES ('cli__default__ef260e9aa3c673af240d17a2:backlog', 'cli__default__ef260e9aa3c673af240d17a2%3Abacklog~16df05b8fa99969d.jsonl', '2022-11-20T03:23:10.398239', '2022-11-20T03:23:10.403492', 1, '{"key":{"type":"cli","channel_id":"default","chat_id":"ef260e9aa3c673af240d17a2:backlog"},"sender_id":"anonymous","sender_name":"","metadata":{"self_declared_sender":true},"disabled_tools":["message"],"only_tools":null,"memory_peers":[],"cause":"user","aliases":[],"caller":null}', '''2022-11-20T03:23:10.392995''', NULL);
INSERT INTO public.sessions VALUES ('cli__default__ef260e9aa3c673af240d17a2:expired', 'cli__default__ef260e9aa3c673af240d17a2%3Aexpired~5f3c044289330218.jsonl', '2022-11-20T03:23:10.554068', '2022-11-20T03:23:10.554141', 0, NULL, '''2022-11-20T03:23:10.552679''', NULL);
INSERT INTO public.sessions VALUES ('cli__default__5b565a33b80b75dc462328a6:compacted', 'cli__default__5b565a33b80b75dc462328a6%3Acompacted~7882779b8c31d9d3.jsonl', '2022-11-20T03:23:15.755272', '2022-11-20T03:23:15.803702', 2, '{"key":{"type":"cli","channel_id":"default","chat_id":"5b565a33b80b75dc462328a6:compacted"},"sender_id":"anonymous","sender_name":"","metadata":{"self_declared_sender":true},"disabled_tools":["message"],"only_tools":null,"memory_peers":[],"cause":"user","aliases":[],"caller":null}', '''2022-11-20T03:23:15.802456''', NULL);
INSERT INTO public.sessions VALUES ('cli__default__5b565a33b80b75dc462328a6:tools', 'cli__default__5b565a33b80b75dc462328a6%3Atools~a22646eee4e23d3f.jsonl', '2022-11-20T03:23:15.483664', '2022-11-20T03:23:15.493036', 1, '{"key":{"type":"cli","channel_id":"default","chat_id":"5b565a33b80b75dc462328a6:tools"},"sender_id":"ann","sender_name":"","metadata":{"self_declared_sender":true},"disabled_tools":["message"],"only_tools":null,"memory_peers":[],"cause":"user","aliases":[],"caller":null}', '''2022-11-20T03:23:15.480777''', NULL);
INSERT INTO public.sessions VALUES ('cli__default__5b565a33b80b75dc462328a6:image', 'cli__default__5b565a33b80b75dc462328a6%3Aimage~20a224db417c47df.jsonl', '2022-11-20T03:23:15.570671', '2022-11-20T03:23:15.572492', 1, '{"key":{"type":"cli","channel_id":"default","chat_id":"5b565a33b80b75dc462328a6:image"},"sender_id":"anonymous","sender_name":"","metadata":{"self_declared_sender":true},"disabled_tools":["message"],"only_tools":null,"memory_peers":[],"cause":"user","aliases":[],"caller":null}', '''2022-11-20T03:23:15.569726''', NULL);
INSERT INTO public.sessions VALUES ('cli__default__5b565a33b80b75dc462328a6:reasoning', 'cli__default__5b565a33b80b75dc462328a6%3Areasoning~c48b8a1b9aceb0f5.jsonl', '2022-11-20T03:23:15.641640', '2022-11-20T03:23:15.643075', 1, '{"key":{"type":"cli","channel_id":"default","chat_id":"5b565a33b80b75dc462328a6:reasoning"},"sender_id":"anonymous","sender_name":"","metadata":{"self_declared_sender":true},"disabled_tools":["message"],"only_tools":null,"memory_peers":[],"cause":"user","aliases":[],"caller":null}', '''2022-11-20T03:23:15.640999''', NULL);
INSERT INTO public.sessions VALUES ('cli__default__5b565a33b80b75dc462328a6:reused:a843d0bc01f647e4aba9c974fdb3f9c5', 'cli__default__5b565a33b80b75dc462328a6%3Areused%3Aa843d0bc01f647e4aba9c974fdb3f9c5~22f50d8574392b7a.jsonl', '2022-11-20T03:23:15.940314', '2022-11-20T03:23:15.942058', 1, '{"key":{"type":"cli","channel_id":"default","chat_id":"5b565a33b80b75dc462328a6:reused:a843d0bc01f647e4aba9c974fdb3f9c5"},"sender_id":"anonymous","sender_name":"","metadata":{"self_declared_sender":true},"disabled_tools":["message"],"only_tools":null,"memory_peers":[],"cause":"user","aliases":[],"caller":null}', '''2022-11-20T03:23:15.939775''', NULL);
INSERT INTO public.sessions VALUES ('cli__default__5b565a33b80b75dc462328a6:chosen', 'cli__default__5b565a33b80b75dc462328a6%3Achosen~b668b962f78cca79.jsonl', '2022-11-20T03:23:15.818883', '2022-11-20T03:23:15.848160', 1, '{"key":{"type":"cli","channel_id":"default","chat_id":"5b565a33b80b75dc462328a6:chosen"},"sender_id":"anonymous","sender_name":"","metadata":{"self_declared_sender":true},"disabled_tools":["message"],"only_tools":null,"memory_peers":[],"cause":"user","aliases":[],"caller":null}', '''2022-11-20T03:23:15.846725''', 'small');
INSERT INTO public.sessions VALUES ('cli__default__5b565a33b80b75dc462328a6:archived', 'cli__default__5b565a33b80b75dc462328a6%3Aarchived~630f4974eeb18ca8.jsonl', '2022-11-20T03:23:15.674937', '2022-11-20T03:23:15.727671', 2, '{"key":{"type":"cli","channel_id":"default","chat_id":"5b565a33b80b75dc462328a6:archived"},"sender_id":"anonymous","sender_name":"","metadata":{"self_declared_sender":true},"disabled_tools":["message"],"only_tools":null,"memory_peers":[],"cause":"user","aliases":[],"caller":null}', '''2022-11-20T03:23:15.726187''', NULL);
INSERT INTO public.sessions VALUES ('cli__default__5b565a33b80b75dc462328a6:failed', 'cli__default__5b565a33b80b75dc462328a6%3Afailed~e0262fcca60d8767.jsonl', '2022-11-20T03:23:15.874451', '2022-11-20T03:23:15.875810', 1, '{"key":{"type":"cli","channel_id":"default","chat_id":"5b565a33b80b75dc462328a6:failed"},"sender_id":"anonymous","sender_name":"","metadata":{"self_declared_sender":true},"disabled_tools":["message"],"only_tools":null,"memory_peers":[],"cause":"user","aliases":[],"caller":null}', '''2022-11-20T03:23:15.854388''', NULL);
INSERT INTO public.sessions VALUES ('telegram__4242__12', 'telegram__4242__12~b2692336eb3c5c7f.jsonl', '2022-11-20T03:23:24.211326', '2022-11-20T03:23:24.211382', 0, NULL, '''2022-11-20T03:23:24.210732''', NULL);
INSERT INTO public.sessions VALUES ('telegram__4242__-100987', 'telegram__4242__-100987~fff0015b84d90244.jsonl', '2022-11-20T03:23:23.153257', '2022-11-20T03:23:23.156404', 1, '{"key":{"type":"telegram","channel_id":"4242","chat_id":"-100987"},"sender_id":"11|alice","sender_name":"Alice","metadata":{"question":9009,"thread":"7"},"disabled_tools":[],"only_tools":null,"memory_peers":[],"cause":"user","aliases":["11","alice","@alice"],"caller":null}', '''2022-11-20T03:23:23.151159''', NULL);
INSERT INTO public.sessions VALUES ('cli__default__default', 'cli__default__default~eac24948d2f62c4d.jsonl', '2022-11-20T03:23:26.870715', '2022-11-20T03:23:26.872993', 1, '{"key":{"type":"cli","channel_id":"default","chat_id":"default"},"sender_id":"user","sender_name":"","metadata":{},"disabled_tools":[],"only_tools":null,"memory_peers":[],"cause":"user","aliases":[],"caller":null}', '''2022-11-20T03:23:30.086036''', NULL);
INSERT INTO public.sessions VALUES ('cli__default__5b565a33b80b75dc462328a6:background', 'cli__default__5b565a33b80b75dc462328a6%3Abackground~88ed3b1f9f683dbc.jsonl', '2022-11-20T03:23:30.933125', '2022-11-20T03:23:30.937642', 1, '{"key":{"type":"cli","channel_id":"default","chat_id":"5b565a33b80b75dc462328a6:background"},"sender_id":"anonymous","sender_name":"","metadata":{"self_declared_sender":true},"disabled_tools":["message"],"only_tools":null,"memory_peers":[],"cause":"user","aliases":[],"caller":null}', '''2022-11-20T03:23:30.930813''', NULL);
INSERT INTO public.sessions VALUES ('telegram__4242__11', 'telegram__4242__11~30e8c72a8ade3f6e.jsonl', '2022-11-20T03:23:15.978291', '2022-11-20T03:23:31.144927', 3, '{"key":{"type":"telegram","channel_id":"4242","chat_id":"11"},"sender_id":"11|alice","sender_name":"","metadata":{},"disabled_tools":[],"only_tools":null,"memory_peers":[],"cause":"user","aliases":["11","alice","@alice"],"caller":null}', '''2022-11-20T03:23:31.143447''', NULL);


--
-- Data for Name: synced; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.synced VALUES ('cli__default__ef260e9aa3c673af240d17a2%3Abacklog~16df05b8fa99969d', 'cli__default__ef260e9aa3c673af240d17a2:backlog', 1, 0, NULL, '{"remote_id":"cli__default__ef260e9aa3c673af240d17a2%3Abacklog~16df05b8fa99969d","origin":{"key":{"type":"cli","channel_id":"default","chat_id":"ef260e9aa3c673af240d17a2:backlog"},"sender_id":"anonymous","sender_name":"","metadata":{"self_declared_sender":true},"disabled_tools":["message"],"only_tools":null,"memory_peers":[],"cause":"user","aliases":[],"caller":null},"created":false,"unsure":false,"live":[],"commit_task":null,"commit_failed":false,"digest":null,"error":"OpenViking at http://127.0.0.1:51109 gave no answer (ClientConnectorError)."}');


--
-- Data for Name: unsent; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.unsent VALUES (1, 'cli__default__ef260e9aa3c673af240d17a2%3Abacklog~16df05b8fa99969d', 'anonymous', '{"message_id": "8bd0ac62216843e9877105141fecff09", "role": "user", "content": "I like herring.", "timestamp": "2022-11-20T03:23:10.164924", "sender_id": "anonymous"}');
INSERT INTO public.unsent VALUES (2, 'cli__default__ef260e9aa3c673af240d17a2%3Abacklog~16df05b8fa99969d', 'anonymous', '{"message_id": "lc_b5d2634d-1aa1-486e-8748-259cc69f29c8", "role": "assistant", "content": "ok", "timestamp": "2022-11-20T03:23:10.392995", "response_id": "8bd0ac62216843e9877105141fecff09", "sender_id": "anonymous", "token_usage": {"prompt_tokens": 1930, "completion_tokens": 1, "total_tokens": 1931, "cache_read_input_tokens": 0}, "reasoning_content": null, "tools_used": null, "agent_turns": null}');


--
-- Data for Name: vikinggraph_schema; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.vikinggraph_schema VALUES (1);


--
-- Name: inbox_position_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.inbox_position_seq', 30, true);


--
-- Name: model_calls_position_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.model_calls_position_seq', 33, true);


--
-- Name: outbox_position_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.outbox_position_seq', 9, true);


--
-- Name: procrastinate_events_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.procrastinate_events_id_seq', 68, true);


--
-- Name: procrastinate_jobs_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.procrastinate_jobs_id_seq', 36, true);


--
-- Name: procrastinate_periodic_defers_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.procrastinate_periodic_defers_id_seq', 1, false);


--
-- Name: procrastinate_workers_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.procrastinate_workers_id_seq', 6, true);


--
-- Name: unsent_position_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.unsent_position_seq', 2, true);


--
-- Name: approvals approvals_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (thread);


--
-- Name: channel_states channel_states_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.channel_states
    ADD CONSTRAINT channel_states_pkey PRIMARY KEY (account);


--
-- Name: checkpoint_blobs checkpoint_blobs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.checkpoint_blobs
    ADD CONSTRAINT checkpoint_blobs_pkey PRIMARY KEY (thread_id, checkpoint_ns, channel, version);


--
-- Name: checkpoint_migrations checkpoint_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.checkpoint_migrations
    ADD CONSTRAINT checkpoint_migrations_pkey PRIMARY KEY (v);


--
-- Name: checkpoint_writes checkpoint_writes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.checkpoint_writes
    ADD CONSTRAINT checkpoint_writes_pkey PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id, task_id, idx);


--
-- Name: checkpoints checkpoints_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_pkey PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id);


--
-- Name: claims claims_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.claims
    ADD CONSTRAINT claims_pkey PRIMARY KEY (session, call_id);


--
-- Name: daily_usage daily_usage_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.daily_usage
    ADD CONSTRAINT daily_usage_pkey PRIMARY KEY (day, sender, model, purpose);


--
-- Name: endings endings_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.endings
    ADD CONSTRAINT endings_pkey PRIMARY KEY (id);


--
-- Name: files files_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.files
    ADD CONSTRAINT files_pkey PRIMARY KEY (name, part);


--
-- Name: inbox inbox_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.inbox
    ADD CONSTRAINT inbox_pkey PRIMARY KEY ("position");


--
-- Name: model_calls model_calls_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.model_calls
    ADD CONSTRAINT model_calls_pkey PRIMARY KEY ("position");


--
-- Name: outbox outbox_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY ("position");


--
-- Name: pairings pairings_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pairings
    ADD CONSTRAINT pairings_pkey PRIMARY KEY (account, sender);


--
-- Name: procrastinate_events procrastinate_events_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_events
    ADD CONSTRAINT procrastinate_events_pkey PRIMARY KEY (id);


--
-- Name: procrastinate_jobs procrastinate_jobs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_jobs
    ADD CONSTRAINT procrastinate_jobs_pkey PRIMARY KEY (id);


--
-- Name: procrastinate_periodic_defers procrastinate_periodic_defers_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_pkey PRIMARY KEY (id);


--
-- Name: procrastinate_periodic_defers procrastinate_periodic_defers_unique; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_unique UNIQUE (task_name, periodic_id, defer_timestamp);


--
-- Name: procrastinate_workers procrastinate_workers_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_workers
    ADD CONSTRAINT procrastinate_workers_pkey PRIMARY KEY (id);


--
-- Name: seen seen_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.seen
    ADD CONSTRAINT seen_pkey PRIMARY KEY (account, message_id);


--
-- Name: sessions sessions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (key);


--
-- Name: synced synced_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.synced
    ADD CONSTRAINT synced_pkey PRIMARY KEY (remote_id);


--
-- Name: unsent unsent_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.unsent
    ADD CONSTRAINT unsent_pkey PRIMARY KEY ("position");


--
-- Name: vikinggraph_schema vikinggraph_schema_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.vikinggraph_schema
    ADD CONSTRAINT vikinggraph_schema_pkey PRIMARY KEY (version);


--
-- Name: approvals_by_session; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX approvals_by_session ON public.approvals USING btree (session);


--
-- Name: checkpoint_blobs_thread_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX checkpoint_blobs_thread_id_idx ON public.checkpoint_blobs USING btree (thread_id);


--
-- Name: checkpoint_writes_thread_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX checkpoint_writes_thread_id_idx ON public.checkpoint_writes USING btree (thread_id);


--
-- Name: checkpoints_thread_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX checkpoints_thread_id_idx ON public.checkpoints USING btree (thread_id);


--
-- Name: endings_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX endings_by_age ON public.endings USING btree (at);


--
-- Name: files_by_name; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX files_by_name ON public.files USING btree (name) WHERE (part = 0);


--
-- Name: idx_procrastinate_jobs_worker_not_null; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX idx_procrastinate_jobs_worker_not_null ON public.procrastinate_jobs USING btree (worker_id) WHERE ((worker_id IS NOT NULL) AND (status = 'doing'::public.procrastinate_job_status));


--
-- Name: idx_procrastinate_workers_last_heartbeat; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX idx_procrastinate_workers_last_heartbeat ON public.procrastinate_workers USING btree (last_heartbeat);


--
-- Name: inbox_by_session; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX inbox_by_session ON public.inbox USING btree (session, "position");


--
-- Name: model_calls_by_turn; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX model_calls_by_turn ON public.model_calls USING btree (turn);


--
-- Name: outbox_pending; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX outbox_pending ON public.outbox USING btree (session, "position") WHERE (failure IS NULL);


--
-- Name: procrastinate_events_job_id_fkey_v1; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX procrastinate_events_job_id_fkey_v1 ON public.procrastinate_events USING btree (job_id);


--
-- Name: procrastinate_jobs_id_lock_idx_v1; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX procrastinate_jobs_id_lock_idx_v1 ON public.procrastinate_jobs USING btree (id, lock) WHERE (status = ANY (ARRAY['todo'::public.procrastinate_job_status, 'doing'::public.procrastinate_job_status]));


--
-- Name: procrastinate_jobs_lock_idx_v1; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX procrastinate_jobs_lock_idx_v1 ON public.procrastinate_jobs USING btree (lock) WHERE (status = 'doing'::public.procrastinate_job_status);


--
-- Name: procrastinate_jobs_priority_idx_v1; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX procrastinate_jobs_priority_idx_v1 ON public.procrastinate_jobs USING btree (priority DESC, id) WHERE (status = 'todo'::public.procrastinate_job_status);


--
-- Name: procrastinate_jobs_queue_name_idx_v1; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX procrastinate_jobs_queue_name_idx_v1 ON public.procrastinate_jobs USING btree (queue_name);


--
-- Name: procrastinate_jobs_queueing_lock_idx_v1; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX procrastinate_jobs_queueing_lock_idx_v1 ON public.procrastinate_jobs USING btree (queueing_lock) WHERE (status = 'todo'::public.procrastinate_job_status);


--
-- Name: procrastinate_periodic_defers_job_id_fkey_v1; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX procrastinate_periodic_defers_job_id_fkey_v1 ON public.procrastinate_periodic_defers USING btree (job_id);


--
-- Name: synced_by_session; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX synced_by_session ON public.synced USING btree (session);


--
-- Name: unsent_by_remote; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX unsent_by_remote ON public.unsent USING btree (remote_id, "position");


--
-- Name: procrastinate_jobs procrastinate_jobs_notify_queue_job_aborted_v1; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER procrastinate_jobs_notify_queue_job_aborted_v1 AFTER UPDATE OF abort_requested ON public.procrastinate_jobs FOR EACH ROW WHEN (((old.abort_requested = false) AND (new.abort_requested = true) AND (new.status = 'doing'::public.procrastinate_job_status))) EXECUTE FUNCTION public.procrastinate_notify_queue_abort_job_v1();


--
-- Name: procrastinate_jobs procrastinate_jobs_notify_queue_job_inserted_v1; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER procrastinate_jobs_notify_queue_job_inserted_v1 AFTER INSERT ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.status = 'todo'::public.procrastinate_job_status)) EXECUTE FUNCTION public.procrastinate_notify_queue_job_inserted_v1();


--
-- Name: procrastinate_jobs procrastinate_trigger_abort_requested_events_v1; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER procrastinate_trigger_abort_requested_events_v1 AFTER UPDATE OF abort_requested ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.abort_requested = true)) EXECUTE FUNCTION public.procrastinate_trigger_abort_requested_events_procedure_v1();


--
-- Name: procrastinate_jobs procrastinate_trigger_delete_jobs_v1; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER procrastinate_trigger_delete_jobs_v1 BEFORE DELETE ON public.procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION public.procrastinate_unlink_periodic_defers_v1();


--
-- Name: procrastinate_jobs procrastinate_trigger_scheduled_events_v1; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER procrastinate_trigger_scheduled_events_v1 AFTER INSERT OR UPDATE ON public.procrastinate_jobs FOR EACH ROW WHEN (((new.scheduled_at IS NOT NULL) AND (new.status = 'todo'::public.procrastinate_job_status))) EXECUTE FUNCTION public.procrastinate_trigger_function_scheduled_events_v1();


--
-- Name: procrastinate_jobs procrastinate_trigger_status_events_insert_v1; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER procrastinate_trigger_status_events_insert_v1 AFTER INSERT ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.status = 'todo'::public.procrastinate_job_status)) EXECUTE FUNCTION public.procrastinate_trigger_function_status_events_insert_v1();


--
-- Name: procrastinate_jobs procrastinate_trigger_status_events_update_v1; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER procrastinate_trigger_status_events_update_v1 AFTER UPDATE OF status ON public.procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION public.procrastinate_trigger_function_status_events_update_v1();


--
-- Name: procrastinate_events procrastinate_events_job_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_events
    ADD CONSTRAINT procrastinate_events_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.procrastinate_jobs(id) ON DELETE CASCADE;


--
-- Name: procrastinate_jobs procrastinate_jobs_worker_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_jobs
    ADD CONSTRAINT procrastinate_jobs_worker_id_fkey FOREIGN KEY (worker_id) REFERENCES public.procrastinate_workers(id) ON DELETE SET NULL;


--
-- Name: procrastinate_periodic_defers procrastinate_periodic_defers_job_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.procrastinate_jobs(id);


--
-- PostgreSQL database dump complete
--


