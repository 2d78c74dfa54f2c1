-- A store of format 1. Every later release must open it, so never change this file.
BEGIN TRANSACTION;
CREATE TABLE shelduck_audit (id INTEGER PRIMARY KEY, at DOUBLE PRECISION NOT NULL, "user" TEXT NOT NULL,
           role TEXT NOT NULL, policy_version TEXT NOT NULL, tier TEXT NOT NULL, outcome TEXT NOT NULL,
           sql TEXT NOT NULL, question TEXT NOT NULL, rows BIGINT, engine_ms DOUBLE PRECISION NOT NULL,
           error TEXT NOT NULL, session TEXT NOT NULL);
INSERT INTO "shelduck_audit" VALUES(1,1.79890274961347556119e+09,'ana','default','48a48969c500','metric','ok','SELECT sum("t"."n") AS "total"
FROM "t"','total',1,1.1158190000060130842e+00,'','2cf564260ab04f7d');
CREATE TABLE shelduck_documents (kind TEXT NOT NULL, key TEXT  NOT NULL, body TEXT NOT NULL,
           version BIGINT NOT NULL, owner TEXT NOT NULL, updated DOUBLE PRECISION NOT NULL, PRIMARY KEY (kind, key));
INSERT INTO "shelduck_documents" VALUES('version','000000001','{"number":1,"at":1798902749.6489317,"user":"ana","note":"","edits":[{"section":"metrics","name":"total","value":{"table":"t","sql":"sum(n)","synonyms":["takings"]},"base":{"table":"t","sql":"sum(n)"},"roles":[]}],"dropped":[]}',1,'',1.79890274964898514743e+09);
INSERT INTO "shelduck_documents" VALUES('feedback','8a5c20e00a32eafb','{"id":"8a5c20e00a32eafb","question":"largest n","source":"agent","sql":"select max(n) from t","user":"ana","role":"default","day":"2026-09-15","up":true,"correction":"","at":1798902749.6494765}',1,'ana',1.79890274964948892588e+09);
INSERT INTO "shelduck_documents" VALUES('usage','2027-01-02','{"metric":{"questions":1,"input_tokens":0,"output_tokens":0,"latencies":{"27":1},"hits":{"total":1}}}',1,'',1.79890274964993476867e+09);
COMMIT;
PRAGMA user_version = 1;
