"""The store on disk: layout, durable writes, locks, the journal and the commit."""
