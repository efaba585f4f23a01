-- task: normalise
-- hint: Delete the marks before you split, and pass the flag 'g' to both functions.
SELECT id, found.* FROM raw, normalised(text) AS found;

-- task: normalise
-- expect: [[1, "usas"], [2, "cafe"], [3, "bar"]]
SELECT * FROM normalised('U.S.A.''s Café-bar');

-- task: normalise
-- expect: [[1, "senor"], [2, "angstroms"], [3, "b2b"], [4, "x"], [5, "y"], [6, "314"]]
SELECT * FROM normalised('  Señor Ångström''s B2B, x_y 3.14!') UNION ALL SELECT * FROM normalised('');

-- task: stop_words
-- hint: Filter the rows; do not number them again.
SELECT * FROM content_tokens;

-- task: stop_words
-- expect: [[8, 1, "tide"], [8, 2, "tables"], [8, 4, "tide"], [8, 5, "high"], [8, 6, "on"], [8, 8, "sand"], [8, 9, "is"], [8, 11, "end"], [8, 13, "a"], [8, 14, "high"], [8, 15, "tide"]]
SELECT * FROM content_tokens WHERE id = 8;

-- task: stems
-- hint: The stemmer returns nothing for a stop word, and most terms have no row in lemmas.
SELECT * FROM forms;

-- task: stems
-- expect: [["analysi"], ["featur"], ["realiz"]]
SELECT stem FROM forms WHERE term IN ('analysis', 'features', 'realized');

-- task: stems
-- expect: [["the", "the", "the"], ["leaves", "leav", "leaf"], ["boats", "boat", "boats"], ["mice", "mice", "mouse"]]
SELECT * FROM forms WHERE term IN ('the', 'mice', 'boats', 'leaves');

-- task: bigrams
-- hint: Keep each character's word number, then look at the next character with lead().
SELECT text, found.* FROM chinese, han_bigrams(text) AS found;

-- task: bigrams
-- expect: [["红色", false], ["色小", true], ["小圆", true], ["圆形", false]]
SELECT bigram, false_join FROM han_bigrams('红色 小 圆形');

-- task: bigrams
-- expect: [[1, "大大", true], [2, "大海", true], [3, "海水", false]]
SELECT * FROM han_bigrams('大 大 海水') UNION ALL SELECT * FROM han_bigrams('我');

-- task: synonyms
-- hint: Map both the query and the indexed term to their canonical forms.
SELECT term, id FROM samples, with_synonyms(term);

-- task: synonyms
-- expect: [["haze", 9], ["haze", 11], ["mist", 9], ["mist", 11], ["stars", 13], ["stars", 15]]
SELECT asked, id FROM unnest('{haze,mist,stars,zzyzx}'::text[]) AS asked, with_synonyms(asked);

-- task: byte_pairs
-- hint: Weigh a pair by cf, and count again after each merge. A temporary table can hold the arrays.
SELECT * FROM bpe(8);

-- task: byte_pairs
-- expect: [[1, "h", "e", 44], [2, "t", "he", 44], [3, "a", "n", 20]]
SELECT * FROM bpe(3);

-- task: byte_pairs
-- expect: [[true]]
SELECT count(*) < 150 AS stops_when_no_pair_is_left FROM bpe(150);

-- task: porter_measure
-- hint: Whether a y is a vowel depends on what you made of the letter before it. A first y is a consonant.
SELECT term, shape(term), measure(term) FROM terms;

-- task: porter_measure
-- expect: [["tree", "ccvv", 0], ["by", "cv", 0], ["trouble", "ccvvccv", 1], ["oats", "vvcc", 1], ["ivy", "vcv", 1], ["private", "ccvcvcv", 2], ["orrery", "vccvcv", 2], ["toy", "cvc", 1], ["syzygy", "cvcvcv", 2], ["yes", "cvc", 1], ["sayyid", "cvcvvc", 2]]
SELECT word, shape(word), measure(word)
FROM unnest('{tree,by,trouble,oats,ivy,private,orrery,toy,syzygy,yes,sayyid}'::text[]) AS word;

-- task: porter_step
-- hint: A word in eed whose stem is too short stays as it is. Tidy up only after removing ed or ing.
SELECT word, step_1a(word), step_1b(word)
FROM terms, unnest(ARRAY[term, term || 's', term || 'ed', term || 'ing']) AS word WHERE length(term) > 2;

-- task: porter_step
-- expect: [["caress"], ["poni"], ["ti"], ["caress"], ["cat"]]
SELECT step_1a(word) FROM unnest('{caresses,ponies,ties,caress,cats}'::text[]) AS word;

-- task: porter_step
-- expect: [["feed"], ["agree"], ["plaster"], ["bled"], ["motor"], ["sing"], ["conflate"], ["trouble"], ["size"], ["hop"], ["tan"], ["fall"], ["hiss"], ["fizz"], ["fail"], ["file"], ["see"], ["snow"], ["box"], ["toy"], ["cry"]]
SELECT step_1b(word)
FROM unnest('{feed,agreed,plastered,bled,motoring,sing,conflated,troubled,sized,hopping,tanned,falling,
              hissing,fizzed,failing,filing,seeing,snowed,boxed,toyed,crying}'::text[]) AS word;
