"""A small clinic, in worlds that differ only in hidden data. Every hidden text holds the word SECRET."""

from tests.support import plain, write

POLICIES = """
roles:
  chief: {tables: all, raw_paths: true}
  nurse:
    tables:
      patients: {rows: ward = $ward, deny: [passport], mask: {phone: "'***' || right(phone, 2)"}}
      visits: {follows: patients}
      readings: {rows: ward = $ward}
      drugs: {}
"""
SETTINGS = """
tables:
  patients: {files: data/patients.parquet}
  visits: {files: data/visits.parquet}
  drugs: {files: data/drugs.parquet}
  payroll: {files: data/payroll.parquet}
  readings: {files: data/readings/*/*.parquet, partition: day, max_partitions: 5}
"""
SEMANTIC = "tables: {visits: {references: {patients: {patient_id: id}}}}"


def tables(world):
    db = plain()
    db.execute(f"""
        create table patients as
        select i as id, if(i % 2 = 0, 'a', 'b') as ward, if(i % 2 = 0, 'P' || i, 'SECRET{world}' || i) as name,
               'SECRET{world}' || lpad(i::varchar, 3, '0') as phone, 'SECRET{world}' as passport
        from range(40) t(i) where i % 2 = 0 or i % {world + 2} > 0;
        create table visits as
        select i as id, i % 40 as patient_id, i % 3 as drug_id, date '2026-01-01' + (i % 50)::int as day,
               if(i % 2 = 0, i % 9, 9000000000000000000 * ({world} - 1)) as fee,
               if(i % 2 = 0 or {world} = 1, (i % 5)::varchar, 'SECRET' || i) as code
        from range(400) t(i);
        create table drugs as select i as id, 'drug ' || i as name from range(4) t(i);
        create table payroll as select 'SECRET{world}' as doctor;
        create table readings as
        select i as id, ['a', 'b'][i % 2 + 1] as ward, if(i % 2 = 0, i % 7, {world}) as pulse,
               date '2026-03-01' + (i // 2 % 12)::int as day
        from range(240) t(i)""")
    return db


def build(root, world):
    write(root, {"shelduck.yaml": SETTINGS, "policies.yaml": POLICIES, "semantic/clinic.yaml": SEMANTIC})
    (root / "data").mkdir()
    db = tables(world)
    for name in ("patients", "visits", "drugs", "payroll"):
        db.execute(f"copy {name} to '{root}/data/{name}.parquet'")
    db.execute(f"copy readings to '{root}/data/readings' (format parquet, partition_by day)")
    return root


def as_the_nurse_sees_it():
    db = tables(1)
    db.execute("""
        delete from patients where ward <> 'a'; delete from visits where patient_id not in (select id from patients);
        delete from readings where ward <> 'a'; update patients set phone = '***' || right(phone, 2);
        alter table patients drop passport; drop table payroll""")
    return db
