"""Making embeddings and comparing vector indexes. The methods of `Index` are the way in."""
