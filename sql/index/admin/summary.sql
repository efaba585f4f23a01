-- What the view pgir.indexes shows of this index.

CREATE OR REPLACE FUNCTION _summary() RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    summary jsonb := jsonb_build_object('analyzer', _analyzer_name(), 'weights', _weights(),
                                        'attributes', _attribute_names());
BEGIN
    IF _is_distributed(_table()) OR NOT _sees_every_row(_session_role(), _table()) THEN
        RETURN summary;
    END IF;
    PERFORM _lock_source();
    RETURN summary || (SELECT jsonb_build_object('documents', coalesce(sum(documents), 0),
                                                 'pending', coalesce(sum(entries), 0))
                       FROM _leaves, _part_totals(part));
END
$$;
