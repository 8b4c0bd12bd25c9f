"""Jobs that train and evaluate models, connecting the database and storage to observers."""
