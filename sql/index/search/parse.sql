-- The first two steps of a search: parse the query, and restrict it by the filter.

-- Takes either a query, or terms and weights.
CREATE OR REPLACE FUNCTION _parse_request(
    permit _permit, query text, given_terms text[], given_weights float8[], model ranking, mode text
) RETURNS _request
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    pinned _analyzer_settings := _pins(permit, ARRAY[query]);
    request _request;
BEGIN
    SELECT array_agg(term), array_agg(weight) INTO request.terms, request.weights
    FROM _weighted_terms(query, _analysis(pinned), model, given_terms, given_weights);
    request.is_weighted := given_weights IS NOT NULL;
    IF mode = 'all' THEN
        request.possible := CASE WHEN query IS NULL THEN _holding_all(request.terms)
                                 ELSE (SELECT selection FROM _holding_every_word(query, _analysis(pinned))) END;
        request.certain := request.possible;
    END IF;
    RETURN request;
END
$$;

-- Whether uniting some terms' lists is more work than a ranking should do for a filter. Past that, so many
-- rows pass that checking the best hits on the table is quicker.
CREATE OR REPLACE FUNCTION _is_too_wide(leaf jsonb) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    most_lists CONSTANT int := 1500;
    terms text[] := CASE WHEN jsonb_typeof(leaf) = 'array' THEN _strings(leaf) END;
BEGIN
    RETURN (SELECT sum(df) * (1 + ln(greatest(count(*), 1)::float8)) > 20000 + (SELECT sum(documents) FROM _totals) / 8
                   OR count(*) > most_lists
            FROM (SELECT df FROM _segments WHERE term = ANY (terms)
                  UNION ALL
                  SELECT df FROM _segments
                  WHERE term >= (leaf ->> 'prefix') || (leaf ->> 'from')
                    AND term < (leaf ->> 'prefix') || (leaf ->> 'below')
                  LIMIT most_lists + 1) AS lists) IS TRUE;
END
$$;

-- A selection with "stand_in" in the place of each part that is too wide.
CREATE OR REPLACE FUNCTION _without_wide_parts(selection jsonb, stand_in jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    operator text := CASE WHEN selection ? 'and' THEN 'and' ELSE 'or' END;
BEGIN
    IF jsonb_typeof(selection) = 'array' OR selection ? 'prefix' THEN
        RETURN CASE WHEN _is_too_wide(selection) THEN stand_in ELSE selection END;
    ELSIF selection ? 'not' THEN
        RETURN _complement(_without_wide_parts(selection -> 'not', _complement(stand_in)));
    ELSIF selection ? operator THEN
        RETURN _connected(operator, ARRAY(SELECT _without_wide_parts(value, stand_in)
                                          FROM jsonb_array_elements(selection -> operator)));
    END IF;
    RETURN selection;
END
$$;

-- Adds a filter to a request: to its selections as far as the attributes go, and the rest as a check.
CREATE OR REPLACE FUNCTION _with_filter(permit _permit, request _request, filter jsonb, for_top_k boolean)
RETURNS _request
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
DECLARE
    compiled record := CASE WHEN _check_permit(permit, NULL, NULL) AND _check_filter_size(filter)
                            THEN _filter_selection(filter, _readable_attributes(permit)) END;
    possible jsonb := compiled.possible;
BEGIN
    -- Under a policy the lists are cut to the visible rows at once, and their whole size is not the
    -- reader's to learn.
    IF for_top_k AND NOT _is_restricted(permit) THEN
        possible := _without_wide_parts(possible, 'true');
    END IF;
    request.possible := nullif(_both(request.possible, possible), 'true');
    request.certain := _both(request.certain, compiled.certain);
    request.filter := CASE WHEN compiled.needs_table OR possible <> compiled.possible THEN filter END;
    RETURN request;
END
$$;

CREATE OR REPLACE FUNCTION _make_request(
    permit _permit, query text, given_terms text[], given_weights float8[], model ranking, mode text,
    filter jsonb, for_top_k boolean
) RETURNS _request
LANGUAGE plpgsql STABLE AS $$
DECLARE
    request pgir._request;
BEGIN
    IF mode = 'any' OR mode = 'all' THEN
        request := @store@._parse_request(permit, query, given_terms, given_weights, model, mode);
        IF @store@._may_have_synonyms(request.terms) AND given_terms IS NULL THEN
            request := @store@._query_request(permit, query, mode, model);
        END IF;
    ELSIF given_terms IS NULL OR pgir._refuse('terms are not a query: use mode any or all') THEN
        request := @store@._query_request(permit, query, mode, model);
        IF mode <> 'query' THEN
            request.box_mode := mode;
            request.box_query := query;
            request.box_filter := filter;
        END IF;
    END IF;
    IF filter IS NOT NULL THEN
        request := @store@._with_filter(permit, request, filter, for_top_k);
        request.skipped_parts := CASE WHEN @store@._is_partitioned()
                                      THEN @store@._parts_ruled_out(filter) END;
    END IF;
    RETURN request;
END
$$;
