-- task: idf
-- hint: Count N in docs, and do not divide in integers.
SELECT * FROM idf;

-- task: smart
-- hint: Normalise last, over the weights of one id. Mind the logarithm of 0 under p.
SELECT scheme, weighed.* FROM unnest('{ltc,apn,bnc,nnn}'::text[]) AS scheme, weights('document', scheme) AS weighed;

-- task: cosine
-- hint: The documents' letters come first.
SELECT scheme, scored.* FROM unnest('{lnc.ltc,ntn.bnn}'::text[]) AS scheme, smart_scores(scheme) AS scored;

-- task: term_at_a_time
-- hint: An accumulator stays, even if the current list lacks its document.
SELECT query, state.* FROM queries, taat(string_to_array(query, ' ')) AS state;

-- task: document_at_a_time
-- hint: Add the document, sort, and cut back to k.
SELECT query, state.* FROM queries, daat(string_to_array(query, ' '), 3) AS state;

-- task: pgvector
-- hint: Every vector needs every dimension, in the same order.
SELECT id, embedding::real[] FROM vectors('query', 'ltn');

-- task: pgvector
SELECT * FROM distances('ltn');
