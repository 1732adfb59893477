"""tracer query, and the database that it saves."""

import json
import re
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import jobs
from allocator import memory_event
from kit import EXAMPLE, ROOT, TRACER, TracerTest, annotation, call, kernel, launch, op, small_trace

# What version 1 of the saved database has. Later releases may only add to it.
SPAN = "id name start_ns duration_ns rank process"
VERSION_1 = {
    "work": f"{SPAN} kind device stream op_id op reason inferred launch_id step_id phase category "
    "correlation bytes grid block",
    "launches": f"{SPAN} thread step_id op_id correlation is_driver",
    "ops": f"{SPAN} thread step_id parent_id gpu_ns total_gpu_ns input_dims input_type "
    "input_strides concrete_inputs inferred module call_site",
    "ranges": f"{SPAN} thread step_id",
    "steps": f"{SPAN} step phase requests tokens",
    "devices": "id name device rank process memory_bytes units",
    "memory": "id start_ns rank process thread step_id device is_host bytes address "
    "allocated_bytes reserved_bytes is_refused op_id phase",
    "about": "tracer_version events is_partial",
}


def full_trace():
    events = small_trace() + call("aten::mm", 3, 40, "gemm", dims=[[8, 4], [4, 2]])
    events += [annotation("ProfilerStep#7", 800, 9000), kernel(99, 8000, 3, "stray")]
    events += [op("aten::item", 5000, 30), launch(50, 5010, "cudaStreamSynchronize", dur=9)]
    return events + [memory_event(1005, 64, 4096, 64, 512)]


class QueryTest(TracerTest):
    def rows(self, trace, sql, *words, **options):
        run = self.run_tracer("query", self.save(trace), "--sql", sql, "--json", "-", **options)
        return [tuple(row.values()) for row in json.loads(run.stdout)["rows"]]


class Tables(QueryTest):
    def test_rows_refer_to_each_other(self):
        sql = """SELECT w.name, w.duration_ns, o.name, p.name, p.total_gpu_ns, o.input_dims,
                 o.call_site, l.name, s.step, m.bytes FROM work w JOIN ops o ON o.id = w.op_id
                 JOIN ops p ON p.id = o.parent_id JOIN launches l ON l.id = w.launch_id
                 JOIN steps s ON s.id = w.step_id JOIN memory m ON m.op_id = o.id"""
        work = "gemm", 100000, "aten::mm", "aten::linear", 100000, "[[8, 4], [4, 2]]"
        rest = "model.py(7): forward", "cudaLaunchKernel", 7, 64
        self.assertEqual(self.rows(full_trace(), sql), [work + rest])
        sql = "SELECT name, reason FROM work WHERE op_id IS NULL"
        self.assertEqual(self.rows(full_trace(), sql), [("stray", "no_launch")])

    def test_the_recipes(self):
        recipes = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/query.md").read_text(), re.S)
        results = [self.rows(full_trace(), sql) for sql in recipes]
        self.assertEqual(
            [rows[0] for rows in results],
            [
                ("aten::mm", 2, 0.14),
                ("[[8, 4], [4, 2]]", 2, 70),
                ("[[8, 4], [4, 2]]", 0.14),
                ("gemm", 2, 40000, 100000),
                (None, 7, "GEMM", 0.14),
                ("aten::mm", 10),
                (0, 7, None, 4940000),
                ("aten::linear", "aten::mm", 0.1),
                ("aten::item", 1, 0.009),
                ("aten::mm", 1, 64),
            ],
        )

    def test_searches_agree_with_sqlites_own_tables(self):
        self.run_tracer("query", EXAMPLE, "-o", "saved.sqlite")
        tests = [f"a.{c} = b.{c}" for c in "id op_id name op reason stream correlation".split()]
        tests += ["a.id = b.op_id - 3", "a.id = b.id + 0.0", "a.op_id = '' || b.op_id"]
        tests += ["a.op = upper(b.op) COLLATE NOCASE", "a.name = b.id", "a.id IN (b.id, -1, 9e9)"]
        with closing(sqlite3.connect(self.folder / "saved.sqlite")) as database:
            for test in tests:
                sql = f"SELECT count(*), sum(a.id * b.id) FROM work b CROSS JOIN work a ON {test}"
                self.assertEqual(self.rows(EXAMPLE, sql), database.execute(sql).fetchall(), test)

    def test_a_join_on_any_column_is_not_quadratic(self):
        events = [e for n in range(1, 40_001) for e in call("aten::relu", n, 5)]
        sql = "SELECT count(*) FROM work w JOIN launches l USING (correlation)"
        limited = ["bash", "-c", 'ulimit -t 30; exec "$@"', "-"]
        self.assertEqual(self.rows(events, sql, under=limited), [(40_000,)])

    def test_a_folder_of_ranks(self):
        folder = jobs.Job(3).save(self)
        self.assertCountEqual(
            self.rows(folder, "SELECT DISTINCT rank FROM work"), [(0,), (1,), (2,)]
        )

    def test_tables_lists_what_a_query_finds(self):
        listed = json.loads(self.run_tracer("query", "--tables", "--json", "-").stdout)["columns"]
        trace = self.save(full_trace())
        for table in {row["table"] for row in listed}:
            report = self.report(trace, "--sql", f"SELECT * FROM {table}", command="query")
            own = [row for row in listed if row["table"] == table]
            self.assertEqual(list(report["rows"][0]), [row["column"] for row in own])


class Results(QueryTest):
    def test_values_keep_all_their_digits(self):
        sql = "SELECT 9007199254740993, 1 / 3.0, 1e-9, NULL, x'00ff', 1e999, 'a' n, 'b' n"
        (row,) = self.report(small_trace(), "--sql", sql, command="query")["rows"]
        self.assertEqual(list(row.values())[:6], [2**53 + 1, 1 / 3, 1e-9, None, "00FF", "Inf"])
        self.assertEqual(list(row)[6:], ["n", "n_8"])
        self.assertEqual(self.rows(EXAMPLE, "VALUES (1), ('a'), (.5)"), [("1",), ("a",), ("0.5",)])

    def test_names_and_headers_stay_text(self):
        trace, sql = call("=cmd\x1b[2J", 1, 5), "SELECT name, max(id,0) FROM ops"
        text = self.text(trace, "--sql", sql, "--format", "csv", command="query")
        self.assertEqual(text, 'name,"max(id,0)",status\n\'=cmd\\x1b[2J,0,success\n')
        for kind in "text", "markdown", "html":
            text = self.text(trace, "--sql", sql, "--format", kind, command="query")
            self.assertNotIn("\x1b", text)

    def test_a_file_as_editors_save_it(self):
        sql = "-- all\r\nselect COUNT(*) n\r\nfrom WORK;\r\n\r\n"
        for encoding in "utf-8", "utf-8-sig", "utf-16":
            self.save(sql.encode(encoding), "q.sql")
            report = self.report(small_trace(), "--sql-file", "q.sql", command="query")
            self.assertEqual(report["rows"], [{"n": 2}])

    def test_a_wrong_query_is_refused_before_the_trace_is_read(self):
        for sql, message in [
            ("selec 1", 'near "selec": syntax error'),
            ("SELECT nope FROM work", "no such column: nope"),
            ("SELECT 1; SELECT 2", "several statements"),
            (" -- nothing", "empty"),
            ("SELECT " + ", ".join("1" * 64), "63 columns"),
        ]:
            error = self.error(self.folder / "absent", "--sql", sql, command="query", code=2)
            self.assertIn(message, error)

    def test_nothing_can_write(self):
        self.run_tracer("query", EXAMPLE, "-o", "saved.sqlite")
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        for trace in EXAMPLE, self.folder / "saved.sqlite":
            for sql in [
                "ATTACH 'new.db' AS new",
                "VACUUM INTO 'new.db'",
                "CREATE TEMP TABLE t AS SELECT 1",
                "DELETE FROM work RETURNING id",
                "PRAGMA journal_mode = WAL",
                "SELECT load_extension('new')",
            ]:
                self.error(trace, "--sql", sql, command="query", code=2)
        self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before)

    def test_ctrl_c_ends_an_endless_query(self):
        sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
        words = [TRACER, "query", EXAMPLE, "--sql", sql, "-o", self.folder / "out.csv"]
        with subprocess.Popen(words) as process:
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(20), -signal.SIGINT)
        self.assertEqual(list(self.folder.iterdir()), [])


class Database(QueryTest):
    def test_has_the_columns_of_version_1(self):
        for _ in range(2):
            self.run_tracer("query", self.save(full_trace()), "-o", "t.sqlite")
        with closing(sqlite3.connect(self.folder / "t.sqlite")) as database:
            self.assertEqual(database.execute("PRAGMA user_version").fetchone(), (1,))
            self.assertEqual(database.execute("PRAGMA integrity_check").fetchone(), ("ok",))
            for table, columns in VERSION_1.items():
                rows = database.execute(f"SELECT {', '.join(columns.split())} FROM {table}")
                self.assertTrue(rows.fetchall(), table)
            indexes = database.execute("SELECT name FROM pragma_index_list('work')").fetchall()
            self.assertIn(("work_by_op_id",), indexes)
        sql = "SELECT * FROM ops"
        self.assertEqual(self.rows(self.folder / "t.sqlite", sql), self.rows(full_trace(), sql))
        self.assertIn("tracer query", self.error(self.folder / "t.sqlite"))

    def test_remembers_that_its_trace_was_partial(self):
        cut = self.save(small_trace()).read_bytes()[:-200]
        self.run_tracer("query", self.save(cut), "-o", "t.db", code=4)
        self.assertEqual(self.rows(self.folder / "t.db", "SELECT 1", code=4), [(1,)])

    def test_a_later_version_is_refused(self):
        self.run_tracer("query", EXAMPLE, "-o", "t.db")
        with closing(sqlite3.connect(self.folder / "t.db")) as database:
            database.execute("PRAGMA user_version = 2")
        error = self.error(self.folder / "t.db", "--sql", "SELECT 1", command="query")
        self.assertIn("later version", error)

    def test_replaces_no_other_database_and_leaves_no_part(self):
        with closing(sqlite3.connect(self.folder / "mine.db")) as database:
            database.execute("CREATE TABLE mine(a)")
        self.error(EXAMPLE, "-o", "mine.db", command="query", code=2)
        small = ["bash", "-c", 'trap "" XFSZ; ulimit -f 16; exec "$@"', "-"]
        self.assertIn(
            "cannot write", self.error(EXAMPLE, "-o", "t.db", command="query", under=small)
        )
        self.assertEqual([path.name for path in self.folder.iterdir()], ["mine.db"])
