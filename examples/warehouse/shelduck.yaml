sources:
  warehouse: {type: trino, url: "${TRINO_URL}"}
  # On Athena instead: {type: athena, region: us-east-1, workgroup: primary}
  crm: {type: postgres, url: "${CRM_URL}"}
tables:
  sales: {table: warehouse.hive.retail.sales, partition: day}   # on Athena: warehouse.awsdatacatalog.retail.sales
  stores: {table: crm.public.stores}
