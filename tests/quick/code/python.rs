//! The three answers for one file: certain, may be set, and not read.

use sparkrig::testing::python::MAX_FILE_BYTES;

use super::project::{assert_reads, read, summary};

const SESSION: &str = "spark = SparkSession.builder.getOrCreate()\n";

#[track_caller]
fn assert_alone(cases: &[(&str, &str)]) {
    assert_reads("", &[], cases);
}

#[test]
fn literals_on_a_builder_or_a_conf_win() {
    let chain = r#"from pyspark.sql import SparkSession
spark = (
    SparkSession.builder.master("local[2]")
    .appName(name="etl")  # .config("spark.no", 1)
    .config("spark.a", 8)
    .config(value="4g", key="spark.b")
    .config(map={
        "spark.c": True,
        "spark.d": 0.5})
    .config("hive.exec.dynamic.partition", "true")
    .enableHiveSupport()
    .getOrCreate()
)
spark.conf.set("spark.sql.e", False)
"#;
    assert_alone(&[
        (
            chain,
            "3 master=local[2], 4 app.name=etl, 5 a=8, 6 b=4g, 8 c=true, 9 d=0.5, 11 sql.catalogImplementation=hive, \
             14 @sql.e=false",
        ),
        ("SparkSession.builder.remote('sc://h').create()", "1 remote=sc://h"),
        (
            "from pyspark.sql import SparkSession as S\nb = S.builder\nb.master('a')\nb = b.appName('n')\nb.getOrCreate()",
            "3 master=a, 4 app.name=n",
        ),
        (
            "import pyspark as ps\nps.sql.SparkSession.Builder().config(conf=ps.SparkConf().setMaster('a')).getOrCreate()",
            "2 master=a",
        ),
        (
            "c = SparkConf().setAll([('spark.a', True)]).setExecutorEnv('X', -1)\nSparkContext('local', conf=c)",
            "1 a=True, 1 executorEnv.X=-1, 2 master=local",
        ),
        ("K = 'spark.a.b'\nV: str = '1'\nSparkSession.builder.config(K, V).getOrCreate()", "3 a.b=1"),
        ("SparkContext.getOrCreate(SparkConf().setAppName('n'))", "1 app.name=n"),
        ("SQLContext(SparkContext()).setConf('spark.sql.a', '1')", "1 @sql.a=1"),
        ("with SparkSession.builder.getOrCreate() as s: s.conf.set('spark.sql.a', 1)", "1 @sql.a=1"),
    ]);
}

#[test]
fn a_value_that_is_not_one_literal_does_not_win() {
    let cases = [
        "M = '4g'; M = '8g'",
        "M = '4'; M += 'g'",
        "M = f'{n}g'",
        "M = ' 4g'.strip()",
        "M = '4g' if big else '2g'",
        "M = '4g'; M, N = sizes()",
        "M = '4g'; big and (M := '8g')",
        "M = {'a': '4g'}[key]",
        "M = 1e-9",
        "for M in ['4g']: pass",
    ];
    for before in cases {
        assert_alone(&[(&format!("{before}\nSparkSession.builder.config('spark.a', M).getOrCreate()"), "2 a?")]);
    }
    assert_alone(&[("M = 'a'\ndef grow(): global M; M = 'b'\nSparkContext(M)", "3 master?")]);
}

#[test]
fn what_may_not_run_may_be_set() {
    for branch in [
        "if local: b = b.master('a')",
        "while more(): b.master('a')",
        "for _ in things: b = b.master('a')",
        "with suppress(E): b.master('a')",
        "local and b.master('a')",
        "[b.master('a') for _ in things]",
        "tune = lambda: b.master('a')",
        "def unused(): b.master('a')",
    ] {
        let source = format!("b = SparkSession.builder\n{branch}\nb.appName('n').getOrCreate()");
        assert_alone(&[(&source, "3 app.name=n, 2 master=a?")]);
    }
    assert_alone(&[
        ("try: SparkContext('a')\nexcept E: pass", "1 master=a?"),
        ("try: SparkContext('a')\nexcept E: log(); sys.exit(1)\nfinally: clean()", "1 master=a"),
        ("if len(argv) < 2: exit(1)\nSparkContext('a')", "2 master=a"),
        ("class Job:\n def run(self): SparkContext('a')\nJob().run()", "2 master=a?"),
        ("SparkConf().set('spark.a', 1)\nSparkContext()", "1 a=1?"),
        ("c = SparkConf()\nSparkContext(conf=c)\nc.set('spark.a', 1)", "3 a=1?"),
        ("SparkContext(conf=SparkConf().setIfMissing('spark.a', 1))", "1 a=1?"),
        ("SparkContext.setSystemProperty('spark.a', '1')\nSparkContext()", "1 a=1?"),
        ("b = SparkSession.builder.master('a')\nif x: b = SparkSession.builder\nb.getOrCreate()", "1 master=a?"),
    ]);
}

#[test]
fn the_main_path_leads_into_plain_functions() {
    assert_reads(
        "def make(master='a'): return SparkSession.builder.master(master).getOrCreate()\n",
        &[],
        &[
            ("def main(): make()\nif __name__ == '__main__': sys.exit(main())", "1 master=a"),
            ("make(master='b').conf.set('spark.sql.a', 1)", "1 master=b, 2 @sql.a=1"),
            ("make(*argv)", "1 master?"),
            ("make('b'); make('c')", "1 master?"),
            ("if ready: make()", "1 master?"),
            ("typer.run(make)", "1 master?"),
        ],
    );
    assert_alone(&[
        ("@click.command()\ndef main(): SparkContext('a')\nmain()", "2 master=a?"),
        ("@lru_cache(maxsize=1)\ndef get(): return SparkContext('a')\nget(); get()", "2 master=a"),
        ("def f():\n if done: return\n SparkContext('a')\nf()", "3 master=a?"),
        ("def f():\n SparkContext('a')\n yield\nf()", "2 master=a?"),
        ("def f():\n 'Will yield.'\n if bad:\n  log('no return')\n SparkContext('a')\nf()", "5 master=a"),
        ("async def f(): SparkContext('a')\nf()", "1 master=a?"),
        ("def f(): SparkContext('a')\ndef f(): pass\nf()", "1 master=a?"),
        ("def tune(c): c.set('spark.a', 1)\nc = SparkConf()\ntune(c)\nSparkContext(conf=c)", "1 a=1"),
        ("def new(): return SparkConf()\na = new(); b = new()\nb.setMaster('b')\nSparkContext(conf=a)", "3 master=b?"),
    ]);
}

#[test]
fn another_mention_of_the_key_takes_its_certainty() {
    assert_reads(
        "spark = SparkSession.builder.config('spark.sql.a', 8).getOrCreate()\n",
        &[],
        &[
            ("spark.conf.set('spark.sql.a', 1)", "1 sql.a=8, 2 @sql.a=1"),
            ("spark.conf.set('spark.sql.a', old)", "1 sql.a=8?, 2 @sql.a?"),
            ("spark.conf.unset('spark.sql.a')", "1 sql.a=8?, 2 sql.a?"),
            ("if x: spark.conf.set('spark.sql.a', 1)", "1 sql.a=8?, 2 sql.a=1?"),
            ("spark.sql('RESET')", "1 sql.a=8?, 2 sql.*?"),
            ("KEYS = ['spark.sql.a']", "1 sql.a=8?, 2 sql.a?"),
            ("other_spark = spark.newSession()\nother_spark.conf.set('spark.sql.a', 1)", "1 sql.a=8?, 3 sql.a=1?"),
            ("spark = spark.newSession()\nspark.conf.set('spark.sql.b', 1)", "1 sql.a=8, 3 sql.b=1?"),
            (
                "def low(): spark.conf.set('spark.sql.a', 1)\nlow()\nspark.conf.set('spark.sql.a', 2)\nif x: low()",
                "1 sql.a=8?, 2 @sql.a=1?, 4 @sql.a=2?",
            ),
            ("print('spark.sql.a', spark.conf.get('spark.sql.a'))", "1 sql.a=8"),
            ("for key in ['spark.sql.a']: show(spark.conf.get(key))", "1 sql.a=8"),
            ("'''spark.sql.a'''\n# spark.conf.set('spark.sql.a', 1)\nopen('spark.log')", "1 sql.a=8"),
        ],
    );
}

#[test]
fn only_the_first_and_only_context_has_certain_settings() {
    assert_alone(&[
        (
            "SparkContext('a')\nSparkSession.builder.master('a').appName('n').config('spark.b', 1).getOrCreate()",
            "1 master=a, 2 @b=1",
        ),
        ("SparkContext('a')\nSparkContext.getOrCreate(SparkConf().setAppName('n'))", "1 master=a, 2 app.name=n?"),
        ("SparkContext('a').stop()", "1 master=a"),
        ("SparkContext('a').stop()\nSparkContext()", "1 master=a?"),
        ("sc = SparkContext('a')\nif big: sc.stop(); SparkContext()", "1 master=a?"),
        (
            "if x: SparkContext()\nSparkSession.builder.master('a').config('spark.sql.a', 1).getOrCreate()",
            "2 master=a?, 2 @sql.a=1",
        ),
        ("class A:\n def __init__(self): SparkContext.getOrCreate()\nA()\nSparkContext('a')", "4 master=a?"),
        ("def fetch(): return SparkContext.getOrCreate()\nSparkContext('a')\nif x: fetch()", "2 master=a"),
    ]);
}

#[test]
fn set_and_reset_in_sql() {
    assert_reads(
        SESSION,
        &[],
        &[
            ("spark.sql('SET spark.sql.a = 3;')", "2 sql.a?"),
            ("spark.sql('-- why\\n/* a /* b */ */ set `spark.sql.a`=3')", "2 sql.a?"),
            ("spark.sql(f'SET spark.sql.a={n}')", "2 sql.a?"),
            ("spark.sql('SET TIME ZONE LOCAL')", "2 sql.session.timeZone?"),
            ("spark.sql('RESET spark.sql.a')", "2 sql.a?"),
            ("spark.sql('SET mapred.reduce.tasks=3')", "2 sql.shuffle.partitions?"),
            ("for s in ['USE a', 'SET spark.sql.a=1']: spark.sql(s)", "2 sql.a?"),
            ("for s in 'USE a; SET spark.sql.a=1'.split(';'): spark.sql(s)", "2 sql.a?, 2 Sql"),
            ("spark.sql(f'SET {key}={value}')", "2 Sql"),
            ("spark.sql(f'SET spark.sql.{key}=1')", "2 Sql"),
            ("spark.sql(f'-- {name}\\n{query}')", "2 Sql"),
            ("for s in open('a.sql').read().split(';'): spark.sql(s)", "2 Sql"),
            ("spark.sql(*argv)", "2 Sql"),
            ("spark.sql('SET TIME ' + zone)", "2 sql.session.timeZone?"),
            ("list(map(spark.sql, statements))", "2 Sql"),
            ("spark.sql('SET spark.sql.a'); spark.sql('SET hive.a=1'); mode = 'reset'", ""),
            ("spark.sql(\"UPDATE t SET a = '; SET spark.sql.a=1'\")", ""),
        ],
    );
}

#[test]
fn an_ordinary_job_is_fully_read() {
    for job in [
        "spark.sql(f'SELECT * FROM t WHERE day = {day}')",
        "spark.sql('SELECT * FROM ' + table); spark.sql('DROP TABLE %s' % t); spark.sql('USE {}'.format(db))",
        "query = dedent('''\n  SELECT 1''').strip()\nif day: query += ' WHERE a'\nspark.sql(query)",
        "def run(spark, query): return spark.sql(query)\nrun(spark, 'SELECT 1'); run(spark, query=f'USE {db}')",
        "QUERIES = {'a': 'SELECT 1'}\nspark.sql(QUERIES[name])\nfor n, q in QUERIES.items(): spark.sql(q)",
        "class Job:\n QUERY = 'SELECT {}'\n def run(self): self.spark.sql(self.QUERY.format(1))",
        "q = 'SELECT {}'\nq = q.format(1)\nq = q + ' WHERE a'\nq = f'{q} LIMIT 1'\nspark.sql(q)",
        "spark.sql(' '.join(['SELECT 1', rest]))",
        "def unused(text): spark.sql(text)",
        "import pandas, tidy\nfrom delta.tables import DeltaTable\nDeltaTable.forPath(spark, tidy.path()); print(spark)",
        "import tidy\nclass Job:\n def run(self, spark): pass\nJob().run(spark); tidy.clean(spark.read.csv(path))",
        "cache.set(key, 1); parser.set(section, key, 1); model.eval(); F.locate('a', 'b'); task.remote(1)",
        "conf = spark._jsc.hadoopConfiguration()\nconf.set(key, value)",
        "spark.conf.set(f'fs.azure.account.key.{account}', key)",
        "import sys\nsys.path.append(folder)\nimport pandas",
    ] {
        assert_reads(SESSION, &[], &[(job, "")]);
    }
}

#[test]
fn what_cannot_be_followed_is_reported() {
    assert_reads(
        SESSION,
        &[],
        &[
            ("importlib.import_module('jobs.' + name).run(spark)", "2 LoadsCode"),
            ("from runpy import run_path as run\nrun(path)", "3 LoadsCode"),
            ("exec(open(path).read())", "2 LoadsCode"),
            ("eval(argv[1])", "2 LoadsCode"),
            ("spark.conf.set(key, value)", "2 SessionKeys"),
            ("getattr(spark, 'sql')(text)", "2 HandsOverSession"),
            ("spark._jsparkSession.conf().set(key, value)", "2 SessionKeys"),
            ("setter = spark.conf.set", "2 SessionKeys"),
            ("spark.sparkContext._conf.setAll(pairs)", "2 BuilderKeys"),
            ("SparkConf(loadDefaults=False)", "2 DropsDefaults"),
            ("SparkConf(False)", "2 DropsDefaults"),
            ("import corp\ncorp.Job().run(spark)", "3 HandsOverSession"),
            ("import corp\ndef go(s): corp.run(session=s)\ngo(spark)", "3 HandsOverSession"),
            ("import corp\nparser.set_defaults(func=corp.run)\nargs.func(spark)", "4 HandsOverSession"),
            ("import corp\nclass Mine(corp.Job): pass\nMine(spark)", "4 HandsOverSession"),
            ("import corp\ncontext = {'session': spark}\ncorp.run(context)", "4 HandsOverSession"),
            ("import corp\ncontext = dict(session=spark)\ncorp.run(**context)", "4 HandsOverSession"),
            ("import corp\ncorp.run(*[spark, day])", "3 HandsOverSession"),
            ("import corp\nargs.session = spark\ncorp.run(args)", "4 HandsOverSession"),
            ("import corp\nclass Context: pass\ncorp.run(Context(spark))", "4 HandsOverSession"),
            ("import corp\ncorp.session = spark", "3 HandsOverSession"),
            ("import corp\nargs.session = spark\ncorp.run({'day': args.day})", ""),
            ("import pickle\npickle.load(file).run(spark)", "3 HandsOverSession"),
            ("spark._jvm.com.acme.Job.run(spark._jsparkSession)", "2 HandsOverSession"),
            ("def run(s): s.conf.set('spark.sql.a', 1)\nparser.set_defaults(func=run)\nargs.func(spark)", "2 sql.a=1?"),
        ],
    );
}

#[test]
fn keys_are_traced_to_their_literals() {
    let apply = "\nb = SparkSession.builder\nfor k, v in S.items(): b = b.config(k, v)\nb.getOrCreate()";
    for (settings, expected) in [
        ("S = {'spark.a': 1, **{'spark.b': f()}}", "3 a?, 3 b?"),
        ("S = {'dev': {'spark.a': 1}, 'prod': {'spark.b': 1}}[env]", "3 a?, 3 b?"),
        ("S = {'spark.a': 1, **load()}", "3 a?, 3 BuilderKeys"),
        ("S = {}; S['spark.a.b'] = 1", "1 a.b?"),
        ("S = {}; S['spark.a'] = 1", "1 a?"),
        ("S = {}; S[key] = 1", "3 BuilderKeys"),
        ("S = {}; same = S; same.update(load())", "3 BuilderKeys"),
        ("S = {}; S |= load()", "3 BuilderKeys"),
        ("S = yaml.safe_load(file)", "3 BuilderKeys"),
    ] {
        assert_alone(&[(&format!("{settings}{apply}"), expected)]);
    }
    assert_alone(&[
        ("SparkSession.builder.config(f'spark.sql.catalog.{name}', 1)", "1 sql.catalog.*?"),
        ("SparkSession.builder.config('spark.executor.%s' % name, 1)", "1 executor.*?, 1 BuilderKeys"),
        ("SparkSession.builder.config('spark.' + name, 1)", "1 BuilderKeys"),
        ("SparkSession.builder.config(map=load())", "1 BuilderKeys"),
        ("S = {'spark.a': 1}\nSparkSession.builder.config(map=S)", "2 a?"),
        ("S = {'spark.a': 1}\nSparkConf().setAll(list(S.items()))", "2 a?"),
        ("reduce(lambda b, pair: b.config(*pair), pairs, SparkSession.builder)", "1 BuilderKeys"),
        ("SparkContext(**options)", "1 BuilderKeys"),
    ]);
}

#[test]
fn files_as_people_save_them() {
    assert_alone(&[
        ("\u{feff}import os\r\n\r\nif __name__ == '__main__':\r\n\tSparkContext(\r\n'a')", "5 master=a"),
        ("import os\rSparkContext('a')\r", "2 master=a"),
        ("print 'two'\nSparkContext('a')", "job.py does not parse as Python 3"),
        (&" ".repeat(MAX_FILE_BYTES + 1), "job.py is larger than the limit of 2 MiB"),
    ]);
    let latin = read(b"# coding: latin-1\n# caf\xe9\nSparkContext('a', 'caf\xe9')", &[]);
    assert_eq!(summary(&latin), "3 master=a, 3 app.name?");
}

#[test]
fn depth_and_repetition_are_bounded() {
    let n = 20_000;
    for deep in [
        format!("{}1{}", "[".repeat(n), "]".repeat(n)),
        format!("1{}", "+1".repeat(n)),
        format!("a{} = 1", ".b()".repeat(n)),
        format!("{}1", "-".repeat(n)),
    ] {
        assert!(!read(deep, &[]).is_complete());
    }
    let chain: String = (0..1000).map(|n| format!(".config('spark.k{n}', 1)")).collect();
    let long = read(format!("SparkSession.builder{chain}.getOrCreate()"), &[]);
    assert_eq!(long.settings.iter().filter(|setting| setting.certain).count(), 1000);

    let calls: String = (0..60).map(|n| format!("def f{n}(c): f{0}(c); return f{0}(c)\n", n + 1)).collect();
    let cycle = "def f(): f()\nf()\nl = []\nl.append(l)\na = b; b = a; a.sql(a)\n";
    let long = "df = df.filter(x)\n".repeat(2000) + "query = 'SELECT 1'\nspark.sql(query)\n";
    let doubling = "c.config(conf=c)\n".repeat(60);
    for hard in [&format!("{calls}f0(1)\n"), cycle, &long, &doubling] {
        let code = read(format!("c = SparkConf().setMaster('a')\n{hard}SparkContext(conf=c)"), &[]);
        assert_eq!(summary(&code), "1 master=a");
    }
}
