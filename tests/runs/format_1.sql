-- A store of format 1, with scripted replies: one finished run, and one that an error ended. Never change it.
BEGIN TRANSACTION;
CREATE TABLE attachments (digest TEXT PRIMARY KEY, content BLOB NOT NULL);
INSERT INTO "attachments" VALUES('492d5ea496056f1a6a6592241032fab764c321596317930b4fa0e1e8bc3b7470',X'612C620A312C320A');
CREATE TABLE checkpoints (
                thread_id TEXT NOT NULL,
                checkpoint_ns TEXT NOT NULL DEFAULT '',
                checkpoint_id TEXT NOT NULL,
                parent_checkpoint_id TEXT,
                type TEXT,
                checkpoint BLOB,
                metadata BLOB,
                PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id)
            );
INSERT INTO "checkpoints" VALUES('unfinished','','1f20026e-75b1-681b-8005-292865dbc99b','1f20026e-758a-6d84-8004-a5c522376394','msgpack',X'87A17604A27473D920323032362D31322D32355430353A34393A30392E3231373034362B30303A3030A26964D92431663230303236652D373562312D363831622D383030352D323932383635646263393962AE6368616E6E656C5F76616C7565738BA5737465707305A56E616D657391A3616464AA746573745F66696C657381B0746573745F736F6C7574696F6E2E7079D94366726F6D20736F6C7574696F6E20696D706F7274206164640A0A0A64656620746573745F3128293A0A202020206173736572742061646428322C203329203D3D20350AA8726576696577656490A8766F756368696E6791B8746573745F736F6C7574696F6E2E70793A3A746573745F31A563616C6C7391A961646428322C203329A670726F62657395A961646428322C203529A961646428322C203429A961646428342C203529A961646428332C203529A961646428332C203429A8617474656D707473918CA66E756D62657201A7707572706F7365AB66697273745F6472616674A4636F6465D9206465662061646428612C2062293A0A2020202072657475726E2061202D20620AA57368617065B033303131373934333137313235316264A76C696E6561676501AD7361775F67656E657261746564C2A97265706561745F6F66C0A56572726F72A0AB6572726F725F6C696E657390A6636865636B739188A466696C65B0746573745F736F6C7574696F6E2E7079A46E616D65A6746573745F31A66F726967696EA967656E657261746564A76F7574636F6D65A66661696C6564A56572726F72AE417373657274696F6E4572726F72A664657461696CD971746573745F736F6C7574696F6E2E7079206C696E6520352C20696E20746573745F313A206173736572742061646428322C203329203D3D20350A417373657274696F6E4572726F723A20617373657274202D31203D3D20350A202B20207768657265202D31203D2061646428322C203329A56C696E657390AB66696E6765727072696E74B2353A62373039656134646237356234363336A9646961676E6F73697384AA726F6F745F6361757365B6492068617665206E6F7468696E6720746F206164642EA56C696E657390A4706C616EA0AB626C616D65735F636F6465C2A7616E7377657273C0A668616C746564A0A865766964656E6365C0B76272616E63683A746F3A67656E65726174655F636F6465C0B06368616E6E656C5F76657273696F6E73DE0010A95F5F73746172745F5FD93330303030303030303030303030303030303030303030303030303030303030322E302E36363334333132353830343032313534A57374657073D93330303030303030303030303030303030303030303030303030303030303030372E302E34363736353539373138363730333539A56E616D6573D93330303030303030303030303030303030303030303030303030303030303030332E302E37323531373438333633383838363439AA746573745F66696C6573D93330303030303030303030303030303030303030303030303030303030303030332E302E37323531373438333633383838363439A87265766965776564D93330303030303030303030303030303030303030303030303030303030303030322E302E36363334333132353830343032313534A8766F756368696E67D93330303030303030303030303030303030303030303030303030303030303030332E302E37323531373438333633383838363439A563616C6C73D93330303030303030303030303030303030303030303030303030303030303030332E302E37323531373438333633383838363439A670726F626573D93330303030303030303030303030303030303030303030303030303030303030332E302E37323531373438333633383838363439A8617474656D707473D93330303030303030303030303030303030303030303030303030303030303030372E302E34363736353539373138363730333539A668616C746564D93330303030303030303030303030303030303030303030303030303030303030332E302E37323531373438333633383838363439A865766964656E6365D93330303030303030303030303030303030303030303030303030303030303030322E302E36363334333132353830343032313534B86272616E63683A746F3A67656E65726174655F7465737473D93330303030303030303030303030303030303030303030303030303030303030332E302E37323531373438333633383838363439B76272616E63683A746F3A67656E65726174655F636F6465D93330303030303030303030303030303030303030303030303030303030303030372E302E34363736353539373138363730333539B66272616E63683A746F3A657865637574655F636F6465D93430303030303030303030303030303030303030303030303030303030303030352E302E3035303937363037353830343936323131B36272616E63683A746F3A72756E5F7465737473D93330303030303030303030303030303030303030303030303030303030303030362E302E36343734393038383333373039393636B76272616E63683A746F3A616E616C797A655F6572726F72D93330303030303030303030303030303030303030303030303030303030303030372E302E34363736353539373138363730333539AD76657273696F6E735F7365656E87A95F5F696E7075745F5F80A95F5F73746172745F5F81A95F5F73746172745F5FD93330303030303030303030303030303030303030303030303030303030303030312E302E37353631313437343736333331303133AE67656E65726174655F746573747381B86272616E63683A746F3A67656E65726174655F7465737473D93330303030303030303030303030303030303030303030303030303030303030322E302E36363334333132353830343032313534AD67656E65726174655F636F646581B76272616E63683A746F3A67656E65726174655F636F6465D93330303030303030303030303030303030303030303030303030303030303030332E302E37323531373438333633383838363439AC657865637574655F636F646581B66272616E63683A746F3A657865637574655F636F6465D93430303030303030303030303030303030303030303030303030303030303030342E302E3031383939303839303233353531303337A972756E5F746573747381B36272616E63683A746F3A72756E5F7465737473D93430303030303030303030303030303030303030303030303030303030303030352E302E3035303937363037353830343936323131AD616E616C797A655F6572726F7281B76272616E63683A746F3A616E616C797A655F6572726F72D93330303030303030303030303030303030303030303030303030303030303030362E302E36343734393038383333373039393636B0757064617465645F6368616E6E656C7393A8617474656D707473B76272616E63683A746F3A67656E65726174655F636F6465A57374657073',X'7B22736F75726365223A20226C6F6F70222C202273746570223A20352C2022706172656E7473223A207B7D7D');
CREATE TABLE events (number INTEGER PRIMARY KEY, run_id TEXT NOT NULL, event TEXT NOT NULL);
INSERT INTO "events" VALUES(1,'finished','{"kind":"model_ready","name":"openai:scripted","small":false}');
INSERT INTO "events" VALUES(2,'finished','{"kind":"sandbox_ready","isolation":"confined","advice":""}');
INSERT INTO "events" VALUES(3,'finished','{"kind":"node_started","node":"generate_tests"}');
INSERT INTO "events" VALUES(4,'finished','{"kind":"model_text","text":"```python\nfrom solution import add\n\ndef test_1():\n    assert add(2, 3) == 5\n```","first":true}');
INSERT INTO "events" VALUES(5,'finished','{"kind":"tests_written","files":{"test_solution.py":"from solution import add\n\n\ndef test_1():\n    assert add(2, 3) == 5\n"},"notes":[]}');
INSERT INTO "events" VALUES(6,'finished','{"kind":"node_started","node":"generate_code"}');
INSERT INTO "events" VALUES(7,'finished','{"kind":"model_text","text":"```python\ndef add(a, b):\n    return a - b\n```","first":true}');
INSERT INTO "events" VALUES(8,'finished','{"kind":"attempt_written","attempt":1,"purpose":"first_draft","code":"def add(a, b):\n    return a - b\n","repeat_of":null}');
INSERT INTO "events" VALUES(9,'finished','{"kind":"node_started","node":"execute_code"}');
INSERT INTO "events" VALUES(10,'finished','{"kind":"attempt_executed","attempt":1,"printed":"","error":""}');
INSERT INTO "events" VALUES(11,'finished','{"kind":"node_started","node":"run_tests"}');
INSERT INTO "events" VALUES(12,'finished','{"kind":"attempt_tested","attempt":1,"tests":[{"name":"test_1","origin":"generated","outcome":"failed","detail":"test_solution.py line 5, in test_1: assert add(2, 3) == 5\nAssertionError: assert -1 == 5\n +  where -1 = add(2, 3)"}],"printed":""}');
INSERT INTO "events" VALUES(13,'finished','{"kind":"node_started","node":"analyze_error"}');
INSERT INTO "events" VALUES(14,'finished','{"kind":"model_text","text":"I have nothing to add.","first":true}');
INSERT INTO "events" VALUES(15,'finished','{"kind":"diagnosed","attempt":1,"root_cause":"I have nothing to add.","lines":[],"plan":""}');
INSERT INTO "events" VALUES(16,'finished','{"kind":"node_started","node":"generate_code"}');
INSERT INTO "events" VALUES(17,'finished','{"kind":"model_text","text":"```python\nprint(''loaded'')\ndef add(a, b):\n    return a + b\n```","first":true}');
INSERT INTO "events" VALUES(18,'finished','{"kind":"attempt_written","attempt":2,"purpose":"after_failure","code":"print(''loaded'')\ndef add(a, b):\n    return a + b\n","repeat_of":null}');
INSERT INTO "events" VALUES(19,'finished','{"kind":"node_started","node":"execute_code"}');
INSERT INTO "events" VALUES(20,'finished','{"kind":"attempt_executed","attempt":2,"printed":"loaded\n","error":""}');
INSERT INTO "events" VALUES(21,'finished','{"kind":"node_started","node":"run_tests"}');
INSERT INTO "events" VALUES(22,'finished','{"kind":"attempt_tested","attempt":2,"tests":[{"name":"test_1","origin":"generated","outcome":"passed","detail":""}],"printed":"loaded\n"}');
INSERT INTO "events" VALUES(23,'finished','{"kind":"node_started","node":"weigh_evidence"}');
INSERT INTO "events" VALUES(24,'finished','{"kind":"finished","result":{"id":"finished","status":"passed","reason":"Passed 1 generated test, on weak evidence.","code":"print(''loaded'')\ndef add(a, b):\n    return a + b\n","files":{"solution.py":"print(''loaded'')\ndef add(a, b):\n    return a + b\n","test_solution.py":"from solution import add\n\n\ndef test_1():\n    assert add(2, 3) == 5\n"},"diff":"","tests":[{"name":"test_1","origin":"generated","outcome":"passed","detail":""}],"evidence":{"strength":"weak","coverage":1.0,"uncovered_lines":[],"mutants":0,"mutants_killed":0,"survivors":[],"agreed_inputs":0,"disagreements":[],"constraints":[],"weaknesses":["No second, independent solution passed the tests, so none confirms this one.","This was a quick run, so the tests were not tried against broken copies of the code."]},"attempts":2,"usage":{"calls":4,"input_tokens":461,"output_tokens":54,"cost_usd":null},"seconds":1.54,"isolation":"confined","model":"openai:scripted"}}');
INSERT INTO "events" VALUES(25,'unfinished','{"kind":"model_ready","name":"openai:scripted","small":false}');
INSERT INTO "events" VALUES(26,'unfinished','{"kind":"sandbox_ready","isolation":"confined","advice":""}');
INSERT INTO "events" VALUES(27,'unfinished','{"kind":"node_started","node":"generate_tests"}');
INSERT INTO "events" VALUES(28,'unfinished','{"kind":"model_text","text":"```python\nfrom solution import add\n\ndef test_1():\n    assert add(2, 3) == 5\n```","first":true}');
INSERT INTO "events" VALUES(29,'unfinished','{"kind":"tests_written","files":{"test_solution.py":"from solution import add\n\n\ndef test_1():\n    assert add(2, 3) == 5\n"},"notes":[]}');
INSERT INTO "events" VALUES(30,'unfinished','{"kind":"node_started","node":"generate_code"}');
INSERT INTO "events" VALUES(31,'unfinished','{"kind":"model_text","text":"```python\ndef add(a, b):\n    return a - b\n```","first":true}');
INSERT INTO "events" VALUES(32,'unfinished','{"kind":"attempt_written","attempt":1,"purpose":"first_draft","code":"def add(a, b):\n    return a - b\n","repeat_of":null}');
INSERT INTO "events" VALUES(33,'unfinished','{"kind":"node_started","node":"execute_code"}');
INSERT INTO "events" VALUES(34,'unfinished','{"kind":"attempt_executed","attempt":1,"printed":"","error":""}');
INSERT INTO "events" VALUES(35,'unfinished','{"kind":"node_started","node":"run_tests"}');
INSERT INTO "events" VALUES(36,'unfinished','{"kind":"attempt_tested","attempt":1,"tests":[{"name":"test_1","origin":"generated","outcome":"failed","detail":"test_solution.py line 5, in test_1: assert add(2, 3) == 5\nAssertionError: assert -1 == 5\n +  where -1 = add(2, 3)"}],"printed":""}');
INSERT INTO "events" VALUES(37,'unfinished','{"kind":"node_started","node":"analyze_error"}');
INSERT INTO "events" VALUES(38,'unfinished','{"kind":"model_text","text":"I have nothing to add.","first":true}');
INSERT INTO "events" VALUES(39,'unfinished','{"kind":"diagnosed","attempt":1,"root_cause":"I have nothing to add.","lines":[],"plan":""}');
INSERT INTO "events" VALUES(40,'unfinished','{"kind":"node_started","node":"generate_code"}');
INSERT INTO "events" VALUES(41,'unfinished','{"kind":"finished","result":{"id":"unfinished","status":"error","reason":"127.0.0.1:46269 did not accept the key (HTTP 401). Check OPENAI_API_KEY.","code":"def add(a, b):\n    return a - b\n","files":{"solution.py":"def add(a, b):\n    return a - b\n","test_solution.py":"from solution import add\n\n\ndef test_1():\n    assert add(2, 3) == 5\n"},"diff":"","tests":[{"name":"test_1","origin":"generated","outcome":"failed","detail":"test_solution.py line 5, in test_1: assert add(2, 3) == 5\nAssertionError: assert -1 == 5\n +  where -1 = add(2, 3)"}],"evidence":null,"attempts":1,"usage":{"calls":3,"input_tokens":247,"output_tokens":38,"cost_usd":null},"seconds":0.22,"isolation":"confined","model":"openai:scripted"}}');
CREATE TABLE logs (
        number INTEGER PRIMARY KEY,
        run_id TEXT NOT NULL,
        attempt INTEGER NOT NULL,
        zipped BLOB NOT NULL
    );
INSERT INTO "logs" VALUES(1,'finished',2,X'7801CBC94F4C494DE102000B0B0274');
INSERT INTO "logs" VALUES(2,'finished',2,X'7801CBC94F4C494DE102000B0B0274');
CREATE TABLE replies (run_id TEXT NOT NULL, key TEXT NOT NULL, reply TEXT NOT NULL, PRIMARY KEY (run_id, key));
INSERT INTO "replies" VALUES('finished','0.0.generate_tests','{"text":"```python\nfrom solution import add\n\ndef test_1():\n    assert add(2, 3) == 5\n```","finish":"stop","usage":{"calls":1,"input_tokens":101,"output_tokens":20,"cost_usd":null}}');
INSERT INTO "replies" VALUES('finished','1.0.generate_code','{"text":"```python\ndef add(a, b):\n    return a - b\n```","finish":"stop","usage":{"calls":1,"input_tokens":71,"output_tokens":12,"cost_usd":null}}');
INSERT INTO "replies" VALUES('finished','4.0.analyze_error','{"text":"I have nothing to add.","finish":"stop","usage":{"calls":1,"input_tokens":143,"output_tokens":6,"cost_usd":null}}');
INSERT INTO "replies" VALUES('finished','5.0.generate_code','{"text":"```python\nprint(''loaded'')\ndef add(a, b):\n    return a + b\n```","finish":"stop","usage":{"calls":1,"input_tokens":146,"output_tokens":16,"cost_usd":null}}');
INSERT INTO "replies" VALUES('unfinished','0.0.generate_tests','{"text":"```python\nfrom solution import add\n\ndef test_1():\n    assert add(2, 3) == 5\n```","finish":"stop","usage":{"calls":1,"input_tokens":78,"output_tokens":20,"cost_usd":null}}');
INSERT INTO "replies" VALUES('unfinished','1.0.generate_code','{"text":"```python\ndef add(a, b):\n    return a - b\n```","finish":"stop","usage":{"calls":1,"input_tokens":49,"output_tokens":12,"cost_usd":null}}');
INSERT INTO "replies" VALUES('unfinished','4.0.analyze_error','{"text":"I have nothing to add.","finish":"stop","usage":{"calls":1,"input_tokens":120,"output_tokens":6,"cost_usd":null}}');
CREATE TABLE runs (
        id TEXT PRIMARY KEY,
        created REAL NOT NULL,
        job TEXT NOT NULL,
        state TEXT NOT NULL,
        result TEXT,
        seconds REAL NOT NULL DEFAULT 0,
        cancel_requested INTEGER NOT NULL DEFAULT 0,
        reviewed_tests TEXT
    );
INSERT INTO "runs" VALUES('finished',1.79817774573878622059e+09,'{"job":"write","task":"Write add(a, b), which adds two numbers.","tests":"","model":"openai:scripted","max_attempts":5,"timeout":15.0,"token_budget":50000,"python":null,"attachments":{"rows.csv":"492d5ea496056f1a6a6592241032fab764c321596317930b4fa0e1e8bc3b7470"},"constraints":[],"quick":true,"out":null,"review":false,"follows":null,"earlier_code":""}','finished','{"id":"finished","status":"passed","reason":"Passed 1 generated test, on weak evidence.","code":"print(''loaded'')\ndef add(a, b):\n    return a + b\n","files":{"solution.py":"print(''loaded'')\ndef add(a, b):\n    return a + b\n","test_solution.py":"from solution import add\n\n\ndef test_1():\n    assert add(2, 3) == 5\n"},"diff":"","tests":[{"name":"test_1","origin":"generated","outcome":"passed","detail":""}],"evidence":{"strength":"weak","coverage":1.0,"uncovered_lines":[],"mutants":0,"mutants_killed":0,"survivors":[],"agreed_inputs":0,"disagreements":[],"constraints":[],"weaknesses":["No second, independent solution passed the tests, so none confirms this one.","This was a quick run, so the tests were not tried against broken copies of the code."]},"attempts":2,"usage":{"calls":4,"input_tokens":461,"output_tokens":54,"cost_usd":null},"seconds":1.54,"isolation":"confined","model":"openai:scripted"}',1.54196488799971120897e+00,0,NULL);
INSERT INTO "runs" VALUES('unfinished',1.79817774900264978413e+09,'{"job":"write","task":"Write add(a, b), which adds two numbers.","tests":"","model":"openai:scripted","max_attempts":5,"timeout":15.0,"token_budget":50000,"python":null,"attachments":{},"constraints":[],"quick":true,"out":null,"review":false,"follows":null,"earlier_code":""}','finished','{"id":"unfinished","status":"error","reason":"127.0.0.1:46269 did not accept the key (HTTP 401). Check OPENAI_API_KEY.","code":"def add(a, b):\n    return a - b\n","files":{"solution.py":"def add(a, b):\n    return a - b\n","test_solution.py":"from solution import add\n\n\ndef test_1():\n    assert add(2, 3) == 5\n"},"diff":"","tests":[{"name":"test_1","origin":"generated","outcome":"failed","detail":"test_solution.py line 5, in test_1: assert add(2, 3) == 5\nAssertionError: assert -1 == 5\n +  where -1 = add(2, 3)"}],"evidence":null,"attempts":1,"usage":{"calls":3,"input_tokens":247,"output_tokens":38,"cost_usd":null},"seconds":0.22,"isolation":"confined","model":"openai:scripted"}',2.24151794000135851092e-01,0,NULL);
CREATE TABLE writes (
                thread_id TEXT NOT NULL,
                checkpoint_ns TEXT NOT NULL DEFAULT '',
                checkpoint_id TEXT NOT NULL,
                task_id TEXT NOT NULL,
                task_path TEXT NOT NULL DEFAULT '',
                idx INTEGER NOT NULL,
                channel TEXT NOT NULL,
                type TEXT,
                value BLOB,
                PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id, task_id, idx)
            );
INSERT INTO "writes" VALUES('unfinished','','1f20026e-75b1-681b-8005-292865dbc99b','445985b2-debb-4e84-20b8-f99544970b8e','~__pregel_pull, generate_code',-1,'__error__','msgpack',X'D95950726F76696465724572726F7228273132372E302E302E313A343632363920646964206E6F742061636365707420746865206B657920284854545020343031292E20436865636B204F50454E41495F4150495F4B45592E2729');
CREATE TABLE written_files (path TEXT PRIMARY KEY, digest TEXT NOT NULL);
CREATE INDEX runs_by_age ON runs (created);
CREATE INDEX events_by_run ON events (run_id, number);
CREATE INDEX logs_by_run ON logs (run_id, number);
COMMIT;
PRAGMA user_version = 1;
