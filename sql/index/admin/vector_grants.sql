-- All of these run with their caller's rights on the user's table.
GRANT EXECUTE ON FUNCTION
    nearest, hybrid,
    _nearest_exactly, _nearest_by_index, _nearest_approximately, unembedded, store_embeddings
TO PUBLIC;
