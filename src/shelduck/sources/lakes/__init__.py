"""What Iceberg and DuckLake share: tables whose catalog names their files, snapshot by snapshot."""
