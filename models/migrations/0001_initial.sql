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
