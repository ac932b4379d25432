-- A model-written data folder as format 1 stored it, without vectors. Never edit it: later versions must open it.
CREATE TABLE alias (
  id TEXT NOT NULL PRIMARY KEY,
  candidate_id TEXT NOT NULL,
  FOREIGN KEY (candidate_id) REFERENCES candidate (id) ON DELETE CASCADE
);
CREATE INDEX alias_candidate_id ON alias (candidate_id);

CREATE TABLE assessment (
  id INTEGER NOT NULL PRIMARY KEY,
  subject TEXT NOT NULL,
  name TEXT NOT NULL,
  folder TEXT NOT NULL,
  project_id INTEGER,
  candidate_id TEXT,
  at REAL NOT NULL,
  figures TEXT NOT NULL,
  report TEXT NOT NULL,
  FOREIGN KEY (project_id) REFERENCES project (id) ON DELETE CASCADE,
  FOREIGN KEY (candidate_id) REFERENCES candidate (id) ON DELETE CASCADE
);
CREATE INDEX assessment_subject ON assessment (subject);
CREATE INDEX assessment_project_id ON assessment (project_id);
CREATE INDEX assessment_candidate_id ON assessment (candidate_id);

CREATE TABLE candidate (
  id TEXT NOT NULL PRIMARY KEY,
  project_id INTEGER NOT NULL,
  created_at REAL NOT NULL,
  status TEXT NOT NULL,
  origin TEXT NOT NULL,
  name TEXT NOT NULL,
  description TEXT NOT NULL,
  offer INTEGER NOT NULL,
  confidence REAL NOT NULL,
  vector BLOB,
  title TEXT NOT NULL,
  run_count INTEGER NOT NULL,
  by_hand INTEGER NOT NULL,
  covered_by TEXT NOT NULL,
  last_at REAL NOT NULL,
  score REAL NOT NULL,
  card TEXT NOT NULL,
  FOREIGN KEY (project_id) REFERENCES project (id) ON DELETE CASCADE
);
CREATE INDEX candidate_listed ON candidate
  (project_id, status, origin, covered_by, offer, by_hand, score, run_count, id, name, title);

CREATE TABLE decision (
  id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  project_id INTEGER NOT NULL,
  candidate_id TEXT,
  size INTEGER NOT NULL,
  kind TEXT NOT NULL,
  at REAL NOT NULL,
  "before" TEXT NOT NULL,
  undone INTEGER NOT NULL,
  FOREIGN KEY (project_id) REFERENCES project (id) ON DELETE CASCADE,
  FOREIGN KEY (candidate_id) REFERENCES candidate (id) ON DELETE CASCADE
);
CREATE INDEX decision_project_id ON decision (project_id);
CREATE INDEX decision_candidate_id ON decision (candidate_id);

CREATE TABLE draft (
  id TEXT NOT NULL PRIMARY KEY,
  candidate_id TEXT NOT NULL,
  created_at REAL NOT NULL,
  name TEXT NOT NULL,
  note TEXT NOT NULL,
  declined TEXT NOT NULL,
  calls TEXT NOT NULL,
  installed_path TEXT NOT NULL,
  installed_at REAL,
  digests TEXT NOT NULL,
  FOREIGN KEY (candidate_id) REFERENCES candidate (id) ON DELETE CASCADE
);
CREATE INDEX draft_candidate_id ON draft (candidate_id);

CREATE TABLE embedding (
  model TEXT NOT NULL,
  digest BLOB NOT NULL,
  vector BLOB NOT NULL,
  session_id TEXT NOT NULL,
  PRIMARY KEY (model, digest),
  FOREIGN KEY (session_id) REFERENCES session (id) ON DELETE CASCADE
);
CREATE INDEX embedding_session_id ON embedding (session_id);

CREATE TABLE job (
  id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  kind TEXT NOT NULL,
  subject TEXT NOT NULL,
  project_id INTEGER,
  args TEXT NOT NULL,
  state TEXT NOT NULL,
  stop INTEGER NOT NULL,
  child TEXT NOT NULL,
  message TEXT NOT NULL,
  done INTEGER NOT NULL,
  total INTEGER NOT NULL,
  log TEXT NOT NULL,
  result TEXT NOT NULL,
  created_at REAL NOT NULL,
  finished_at REAL,
  FOREIGN KEY (project_id) REFERENCES project (id) ON DELETE CASCADE
);
CREATE INDEX job_project_id ON job (project_id);
CREATE INDEX job_state ON job (state);
CREATE INDEX job_kind_subject ON job (kind, subject);

CREATE TABLE opinion (
  candidate_id TEXT NOT NULL PRIMARY KEY,
  title TEXT NOT NULL,
  summary TEXT NOT NULL,
  one_off INTEGER NOT NULL,
  reason TEXT NOT NULL,
  merge_with TEXT NOT NULL,
  run_count INTEGER NOT NULL,
  model TEXT NOT NULL,
  at REAL NOT NULL,
  FOREIGN KEY (candidate_id) REFERENCES candidate (id) ON DELETE CASCADE
);

CREATE TABLE pin (
  id INTEGER NOT NULL PRIMARY KEY,
  candidate_id TEXT NOT NULL,
  turns TEXT NOT NULL,
  exact INTEGER NOT NULL,
  FOREIGN KEY (candidate_id) REFERENCES candidate (id) ON DELETE CASCADE
);
CREATE INDEX pin_candidate_id ON pin (candidate_id);

CREATE TABLE project (
  id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL,
  path TEXT NOT NULL,
  changes INTEGER NOT NULL,
  folded INTEGER NOT NULL
);

CREATE TABLE project_path (
  path TEXT NOT NULL PRIMARY KEY,
  project_id INTEGER NOT NULL,
  FOREIGN KEY (project_id) REFERENCES project (id) ON DELETE CASCADE
);
CREATE INDEX project_path_project_id ON project_path (project_id);

CREATE TABLE revision (
  id INTEGER NOT NULL PRIMARY KEY,
  draft_id TEXT NOT NULL,
  number INTEGER NOT NULL,
  at REAL NOT NULL,
  text TEXT NOT NULL,
  questions TEXT NOT NULL,
  summary TEXT NOT NULL,
  instruction TEXT NOT NULL,
  answers TEXT NOT NULL,
  findings TEXT NOT NULL,
  FOREIGN KEY (draft_id) REFERENCES draft (id) ON DELETE CASCADE
);
CREATE INDEX revision_draft_id ON revision (draft_id);

CREATE TABLE run (
  id INTEGER NOT NULL PRIMARY KEY,
  candidate_id TEXT NOT NULL,
  turns TEXT NOT NULL,
  scale TEXT NOT NULL,
  covered_by TEXT NOT NULL,
  started_at REAL NOT NULL,
  FOREIGN KEY (candidate_id) REFERENCES candidate (id) ON DELETE CASCADE
);
CREATE INDEX run_candidate_id ON run (candidate_id);
CREATE INDEX run_started_at ON run (started_at);

CREATE TABLE session (
  id TEXT NOT NULL PRIMARY KEY,
  project_id INTEGER NOT NULL,
  agent TEXT NOT NULL,
  cwd TEXT NOT NULL,
  started_at REAL NOT NULL,
  cleared INTEGER NOT NULL,
  follows TEXT NOT NULL,
  version INTEGER NOT NULL,
  FOREIGN KEY (project_id) REFERENCES project (id) ON DELETE CASCADE
);
CREATE INDEX session_project_id_agent_started_at ON session (project_id, agent, started_at);

CREATE TABLE skill_edit (
  id TEXT NOT NULL PRIMARY KEY,
  project_id INTEGER,
  folder TEXT NOT NULL,
  state TEXT NOT NULL,
  at REAL NOT NULL,
  reason TEXT NOT NULL,
  answers_until REAL NOT NULL,
  notes TEXT NOT NULL,
  cost TEXT NOT NULL,
  old_name TEXT NOT NULL,
  new_name TEXT NOT NULL,
  "before" TEXT NOT NULL,
  "after" TEXT NOT NULL,
  before_digest TEXT NOT NULL,
  after_digest TEXT NOT NULL,
  FOREIGN KEY (project_id) REFERENCES project (id) ON DELETE CASCADE
);
CREATE INDEX skill_edit_project_id ON skill_edit (project_id);
CREATE INDEX skill_edit_folder ON skill_edit (folder);

CREATE TABLE skill_mark (
  folder TEXT NOT NULL PRIMARY KEY,
  listed_at REAL NOT NULL,
  dismissed_until REAL NOT NULL
);

CREATE TABLE skill_use (
  id INTEGER NOT NULL PRIMARY KEY,
  turn_id INTEGER NOT NULL,
  name TEXT NOT NULL,
  typed INTEGER NOT NULL,
  FOREIGN KEY (turn_id) REFERENCES turn (id) ON DELETE CASCADE
);
CREATE INDEX skill_use_turn_id ON skill_use (turn_id);
CREATE INDEX skill_use_name ON skill_use (name);

CREATE TABLE source (
  path TEXT NOT NULL PRIMARY KEY,
  stamp TEXT NOT NULL,
  shared INTEGER NOT NULL
);

CREATE TABLE state (
  "key" TEXT NOT NULL PRIMARY KEY,
  value TEXT NOT NULL
);

CREATE TABLE task (
  id INTEGER NOT NULL PRIMARY KEY,
  project_id INTEGER NOT NULL,
  turns TEXT NOT NULL,
  FOREIGN KEY (project_id) REFERENCES project (id) ON DELETE CASCADE
);
CREATE INDEX task_project_id ON task (project_id);

CREATE TABLE tombstone (
  kind TEXT NOT NULL,
  "key" TEXT NOT NULL,
  PRIMARY KEY (kind, key)
);

CREATE TABLE turn (
  id INTEGER NOT NULL PRIMARY KEY,
  uuid TEXT NOT NULL,
  session_id TEXT NOT NULL,
  position INTEGER NOT NULL,
  at REAL NOT NULL,
  command TEXT NOT NULL,
  interrupted INTEGER NOT NULL,
  prompt TEXT NOT NULL,
  reply TEXT NOT NULL,
  asides TEXT NOT NULL,
  steps TEXT NOT NULL,
  FOREIGN KEY (session_id) REFERENCES session (id) ON DELETE CASCADE
);
CREATE UNIQUE INDEX turn_uuid ON turn (uuid);
CREATE INDEX turn_session_id_position ON turn (session_id, position);
CREATE INDEX turn_at_session_id ON turn (at, session_id);

CREATE TABLE verdict (
  turn_id INTEGER NOT NULL PRIMARY KEY,
  model TEXT NOT NULL,
  new_task INTEGER,
  FOREIGN KEY (turn_id) REFERENCES turn (id) ON DELETE CASCADE
);

CREATE VIRTUAL TABLE turn_search USING fts5(prompt, reply, work, tokenize='trigram');
CREATE TRIGGER turn_unindex AFTER DELETE ON turn BEGIN DELETE FROM turn_search WHERE rowid = old.id; END;

INSERT INTO assessment VALUES (1, '06921944a6', 'cut-release', '', 1, 'd94ecf7721', 1.7989110927713735104e+09, '{"picked":[4,4],"mistaken":[0,0],"tokens":40,"sources":["history"],"description":"48a31c36f6c48572","requests":"983d5c4b878905ee","competitors":0,"taken_by":[],"findings":[],"changes":[]}', '{"name":"cut-release","subject":"","digest":"7223893343d73734","folder":"","tokens":40,"description":"Releases a new version: tests, changelog, tag and GitHub release. Use when asked to \"cut the release\", \"release version <version>\" or \"ship\" one.","competitors":[],"sources":{"history":4},"requests":[{"text":"let''s ship release 1.3.0","source":"history","winner":"cut-release","missed":false},{"text":"release version 1.2.0","source":"history","winner":"cut-release","missed":false},{"text":"Time to release 1.1.0, please","source":"history","winner":"cut-release","missed":false},{"text":"cut the 1.0.0 release","source":"history","winner":"cut-release","missed":false}],"picked":{"hits":4,"total":4,"rate":null,"low":null,"high":null},"mistaken":{"hits":0,"total":0,"rate":null,"low":null,"high":null},"top3":null,"reference":null,"reference_picked":null,"taken_by":[],"takes_from":[],"edits":[],"suggestion":null,"findings":[],"changes":[],"notes":[],"in_collection":false,"id":null}');
INSERT INTO candidate VALUES ('d94ecf7721', 1, 1.79891109164213752746e+09, 'promoted', 'detected', 'Cut a release', '', 1, 0.999, NULL, 'Cut the release', 5, 4, '', 1797843600.0, 3.49194651071066402897e+02, '{"steps":["npm test","edit CHANGELOG.md","npm version","git push","gh release create"],"reason":"A typical run takes 1 prompt and 5 steps.","times":[[1796115600,0],[1796374800,0],[1796634000,0],[1796893200,0],[1797843600,1]],"skills":["cut-release"]}');
INSERT INTO candidate VALUES ('ef6bfe7104', 1, 1.79891109296831655508e+09, 'open', 'dictated', '', 'Write the weekly report from the merged pull requests', 1, 1.0, NULL, 'Write the weekly report from the merged pull requests', 0, 0, '', 1.79891109296831655508e+09, 3.52656026901255529541e+02, '{"steps":[],"reason":"You described it.","times":[],"skills":[]}');
INSERT INTO decision VALUES (1, 1, 'd94ecf7721', 1, 'rename', 1.79891109185921120646e+09, '{"candidates":{"d94ecf7721":{"columns":{"name":""},"pins":[]}},"made":[],"gone":[]}', 0);
INSERT INTO decision VALUES (2, 1, 'd94ecf7721', 1, 'promote', 1.79891109202178287509e+09, '{"candidates":{"d94ecf7721":{"columns":{"status":"open"},"pins":[[["6aca621e-664d-4fd4-812b-2b79577c0e46"],false],[["83139d48-0c95-4e20-9794-99d22506ea96"],false],[["9dfadc46-a4d9-4829-a6b1-97baab84ac2f"],false],[["bd0cb742-024c-4de2-83d3-0267903052dc"],false],[["fa152f15-9a99-434e-a394-14726361213b"],false]]}},"made":[],"gone":[]}', 0);
INSERT INTO decision VALUES (3, 1, 'ef6bfe7104', 1, 'dictate', 1.79891109296829175947e+09, '{"candidates":{},"made":["ef6bfe7104"],"gone":[]}', 0);
INSERT INTO draft VALUES ('06921944a6', 'd94ecf7721', 1.79891109201930689807e+09, 'cut-release', 'Sign the tag', '', '[{"model":"","input_tokens":null,"output_tokens":null,"cost_usd":null}]', '/home/dev/code/shop/.claude/skills/cut-release', 1.79891109225550818446e+09, '{"7223893343d7373411f829ba5f4095d6826598f57a830e82f70c8ed7e6046262":1}');
INSERT INTO job VALUES (1, 'fold', '', NULL, '{"paths":[],"into":"","everything":true}', 'done', 0, '{}', '', 0, 5, '', '{"read":{"1":{"sessions":5,"turns":5}},"unchanged":0,"skipped":[],"waiting":""}', 1.79891109116393685344e+09, 1.79891109165114665034e+09);
INSERT INTO job VALUES (2, 'draft', '06921944a6', 1, '{"fresh":true,"timeout":null}', 'done', 0, '{"pid":1249,"created":1798911091.08}', '', 0, 0, 'Asking the command `standin`: about 1,529 tokens.
The model answered in 0 s.
Saved revision 1.
', '{"revision":1}', 1.79891109202441167825e+09, 1.79891109212067270284e+09);
INSERT INTO job VALUES (3, 'assess', 'command 06921944a6', NULL, '{"skill":"06921944a6","options":{"pick":[],"corpus":[],"installed":true,"catalog":false,"neighbours":20,"offline":false,"tasks_file":"","write_requests":false,"samples":20,"reference":false,"seed":0}}', 'done', 0, '{}', '', 0, 1, '', '{"assessments":[1]}', 1.79891109238757944104e+09, 1.79891109277167940134e+09);
INSERT INTO pin VALUES (1, 'd94ecf7721', '["6aca621e-664d-4fd4-812b-2b79577c0e46"]', 0);
INSERT INTO pin VALUES (2, 'd94ecf7721', '["83139d48-0c95-4e20-9794-99d22506ea96"]', 0);
INSERT INTO pin VALUES (3, 'd94ecf7721', '["9dfadc46-a4d9-4829-a6b1-97baab84ac2f"]', 0);
INSERT INTO pin VALUES (4, 'd94ecf7721', '["bd0cb742-024c-4de2-83d3-0267903052dc"]', 0);
INSERT INTO pin VALUES (5, 'd94ecf7721', '["fa152f15-9a99-434e-a394-14726361213b"]', 0);
INSERT INTO project VALUES (1, 'shop', '/home/dev/code/shop', 5, 5);
INSERT INTO project_path VALUES ('/home/dev/code/shop', 1);
INSERT INTO revision VALUES (1, '06921944a6', 1, 1.79891109212016367911e+09, '---
name: cut-release
description: ''Releases a new version: tests, changelog, tag and GitHub release. Use when asked to "cut the release", "release version <version>" or "ship" one.''
---

# Cut release

## Inputs

Take these from the request or the repository. Ask for any that you cannot find.

- `<version>`: the number to release, as major.minor.patch. Take it from the request.

## Requirements

Check these first. If one is missing, stop and tell the user.

- `gh` is installed and logged in.

## Steps

1. Run the tests.
   ```sh
   npm test
   ```
   Check: No test fails.

2. Add the changes since the last release to CHANGELOG.md.

3. Bump the version.
   ```sh
   npm version <version>
   ```
   Check: It prints the new tag.

4. Push the commit and its tag.
   ```sh
   git push --follow-tags
   ```
   Check: The tag is listed.

5. Publish the release.
   ```sh
   gh release create v<version> --generate-notes
   ```
   Check: It prints the release''s address.

## Known failures

- "Git working directory not clean": commit the changelog first, then bump the version.

## Rules

- Never release with a failing test.
', '[]', 'Drafted by the agent', '', '[]', '[]');
INSERT INTO run VALUES (1, 'd94ecf7721', '["6aca621e-664d-4fd4-812b-2b79577c0e46"]', 'request', '', 1796115600.0);
INSERT INTO run VALUES (2, 'd94ecf7721', '["83139d48-0c95-4e20-9794-99d22506ea96"]', 'request', '', 1796374800.0);
INSERT INTO run VALUES (3, 'd94ecf7721', '["9dfadc46-a4d9-4829-a6b1-97baab84ac2f"]', 'request', '', 1796634000.0);
INSERT INTO run VALUES (4, 'd94ecf7721', '["bd0cb742-024c-4de2-83d3-0267903052dc"]', 'request', '', 1796893200.0);
INSERT INTO run VALUES (5, 'd94ecf7721', '["fa152f15-9a99-434e-a394-14726361213b"]', 'request', 'cut-release', 1797843600.0);
INSERT INTO session VALUES ('512cd470-1b95-41e2-8153-eec960ca8431', 1, 'claude', '/home/dev/code/shop', 1796115600.0, 0, '', 1);
INSERT INTO session VALUES ('511595bc-3e18-43f4-8eb0-0a72394d3ee3', 1, 'claude', '/home/dev/code/shop', 1796374800.0, 0, '', 2);
INSERT INTO session VALUES ('529fdc41-47a1-4a4c-a86a-fbaf8b161c0a', 1, 'claude', '/home/dev/code/shop', 1796634000.0, 0, '', 3);
INSERT INTO session VALUES ('afc44c6b-6ec4-4f55-bc9f-2eb6e34207ee', 1, 'claude', '/home/dev/code/shop', 1796893200.0, 0, '', 4);
INSERT INTO session VALUES ('94144e78-d3f7-4ed2-b0c1-a4872e444486', 1, 'claude', '/home/dev/code/shop', 1797843600.0, 0, '', 5);
INSERT INTO skill_use VALUES (1, 5, 'cut-release', 1);
INSERT INTO state VALUES ('rules', '"06defae911591e19"');
INSERT INTO state VALUES ('memory:Xenova/all-MiniLM-L6-v2', '157659136');
INSERT INTO state VALUES ('announced 1', '["d94ecf7721"]');
INSERT INTO task VALUES (1, 1, '["6aca621e-664d-4fd4-812b-2b79577c0e46"]');
INSERT INTO task VALUES (2, 1, '["83139d48-0c95-4e20-9794-99d22506ea96"]');
INSERT INTO task VALUES (3, 1, '["9dfadc46-a4d9-4829-a6b1-97baab84ac2f"]');
INSERT INTO task VALUES (4, 1, '["bd0cb742-024c-4de2-83d3-0267903052dc"]');
INSERT INTO task VALUES (5, 1, '["fa152f15-9a99-434e-a394-14726361213b"]');
INSERT INTO tombstone VALUES ('folder', '/home/dev/code/private');
INSERT INTO turn VALUES (1, '6aca621e-664d-4fd4-812b-2b79577c0e46', '512cd470-1b95-41e2-8153-eec960ca8431', 0, 1796115600.0, '', 0, 'cut the 1.0.0 release', 'Released 1.0.0: the changelog is updated, the tag is pushed and the GitHub release is published.', '[]', '[{"tool":"Bash","target":"npm test","note":"Run the tests"},{"tool":"Edit","target":"CHANGELOG.md"},{"tool":"Bash","target":"npm version 1.0.0","note":"Bump the version"},{"tool":"Bash","target":"git push --follow-tags","note":"Push the release tag"},{"tool":"Bash","target":"gh release create v1.0.0 --generate-notes","note":"Publish the GitHub release"}]');
INSERT INTO turn VALUES (2, '83139d48-0c95-4e20-9794-99d22506ea96', '511595bc-3e18-43f4-8eb0-0a72394d3ee3', 0, 1796374800.0, '', 0, 'Time to release 1.1.0, please', 'Released 1.1.0: the changelog is updated, the tag is pushed and the GitHub release is published.', '[]', '[{"tool":"Bash","target":"npm test","note":"Run the tests"},{"tool":"Edit","target":"CHANGELOG.md"},{"tool":"Bash","target":"npm version 1.1.0","note":"Bump the version"},{"tool":"Bash","target":"git push --follow-tags","note":"Push the release tag"},{"tool":"Bash","target":"gh release create v1.1.0 --generate-notes","note":"Publish the GitHub release"}]');
INSERT INTO turn VALUES (3, '9dfadc46-a4d9-4829-a6b1-97baab84ac2f', '529fdc41-47a1-4a4c-a86a-fbaf8b161c0a', 0, 1796634000.0, '', 0, 'release version 1.2.0', 'Released 1.2.0: the changelog is updated, the tag is pushed and the GitHub release is published.', '[]', '[{"tool":"Bash","target":"npm test","note":"Run the tests"},{"tool":"Edit","target":"CHANGELOG.md"},{"tool":"Bash","target":"npm version 1.2.0","note":"Bump the version"},{"tool":"Bash","target":"git push --follow-tags","note":"Push the release tag"},{"tool":"Bash","target":"gh release create v1.2.0 --generate-notes","note":"Publish the GitHub release"}]');
INSERT INTO turn VALUES (4, 'bd0cb742-024c-4de2-83d3-0267903052dc', 'afc44c6b-6ec4-4f55-bc9f-2eb6e34207ee', 0, 1796893200.0, '', 0, 'let''s ship release 1.3.0', 'Released 1.3.0: the changelog is updated, the tag is pushed and the GitHub release is published.', '[]', '[{"tool":"Bash","target":"npm test","note":"Run the tests"},{"tool":"Edit","target":"CHANGELOG.md"},{"tool":"Bash","target":"npm version 1.3.0","note":"Bump the version"},{"tool":"Bash","target":"git push --follow-tags","note":"Push the release tag"},{"tool":"Bash","target":"gh release create v1.3.0 --generate-notes","note":"Publish the GitHub release"}]');
INSERT INTO turn VALUES (5, 'fa152f15-9a99-434e-a394-14726361213b', '94144e78-d3f7-4ed2-b0c1-a4872e444486', 0, 1797843600.0, 'cut-release', 0, '/cut-release 2.0.0', 'Done.', '[]', '[{"tool":"Bash","target":"npm test"},{"tool":"Bash","target":"git push"}]');
INSERT INTO turn_search (rowid, prompt, reply, work) VALUES (1, 'cut the 1.0.0 release', 'Released 1.0.0: the changelog is updated, the tag is pushed and the GitHub release is published.', 'npm test
CHANGELOG.md
npm version 1.0.0
git push --follow-tags
gh release create v1.0.0 --generate-notes');
INSERT INTO turn_search (rowid, prompt, reply, work) VALUES (2, 'Time to release 1.1.0, please', 'Released 1.1.0: the changelog is updated, the tag is pushed and the GitHub release is published.', 'npm test
CHANGELOG.md
npm version 1.1.0
git push --follow-tags
gh release create v1.1.0 --generate-notes');
INSERT INTO turn_search (rowid, prompt, reply, work) VALUES (3, 'release version 1.2.0', 'Released 1.2.0: the changelog is updated, the tag is pushed and the GitHub release is published.', 'npm test
CHANGELOG.md
npm version 1.2.0
git push --follow-tags
gh release create v1.2.0 --generate-notes');
INSERT INTO turn_search (rowid, prompt, reply, work) VALUES (4, 'let''s ship release 1.3.0', 'Released 1.3.0: the changelog is updated, the tag is pushed and the GitHub release is published.', 'npm test
CHANGELOG.md
npm version 1.3.0
git push --follow-tags
gh release create v1.3.0 --generate-notes');
INSERT INTO turn_search (rowid, prompt, reply, work) VALUES (5, '/cut-release 2.0.0', 'Done.', 'npm test
git push');
PRAGMA user_version=1;
