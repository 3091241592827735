//! Well-known packages. None of them builds a session as it is imported, so they need not be read.

/// Python or Spark has settled these before the application starts, so no local file can replace them.
const BUILT_IN: &str = "__future__ __main__ abc builtins codecs io os py4j pyspark site stat sys time";

const STANDARD: &str = "argparse array ast asyncio atexit base64 binascii bisect bz2 calendar cmath collections \
    concurrent configparser contextlib contextvars copy cProfile csv ctypes dataclasses datetime decimal difflib email \
    enum errno faulthandler fcntl fileinput fnmatch fractions ftplib functools gc getopt getpass gettext glob graphlib \
    grp gzip hashlib heapq hmac html http imaplib importlib inspect ipaddress itertools json keyword locale logging \
    lzma math mimetypes mmap multiprocessing numbers operator optparse pathlib pdb pkgutil platform \
    pprint pstats pwd pydoc queue random re resource runpy sched secrets select shlex shutil signal smtplib \
    socket sqlite3 ssl statistics string struct subprocess sysconfig syslog tarfile tempfile textwrap threading timeit \
    tomllib traceback tracemalloc types typing unicodedata unittest urllib uuid warnings weakref xml zipfile zlib \
    zoneinfo";

const THIRD_PARTY: &str = "aiohttp arrow attr attrs awswrangler azure backoff boto3 botocore bs4 cachetools cassandra \
    catboost cerberus chardet chispa click colorama coloredlogs colorlog confluent_kafka cryptography cv2 \
    cx_Oracle datadog dateutil ddtrace decouple delta deltalake docopt dotenv duckdb dynaconf elasticsearch \
    environs faker fastavro findspark fire fsspec gcsfs geopandas google graphframes h5py httpx humanize hvac jinja2 \
    jmespath jsonschema kafka keras lightgbm loguru lxml marshmallow matplotlib minio mlflow more_itertools \
    msal mysql neo4j networkx newrelic nltk numba numpy omegaconf onnxruntime openpyxl opentelemetry oracledb orjson \
    packaging pandas paramiko pendulum PIL pkg_resources plotly polars prometheus_client psutil psycopg psycopg2 \
    pyarrow pydantic pydantic_settings pyhocon pyiceberg pymongo pymysql pyodbc pythonjsonlogger pytz quinn redis \
    regex requests retrying rich rollbar ruamel s3fs scipy seaborn sentry_sdk setuptools shapely simplejson six \
    sklearn slack_sdk smart_open snowflake spacy sparkmeasure sqlalchemy statsd statsmodels structlog sympy tabulate \
    tenacity tensorflow termcolor toml tomli torch tqdm transformers typer typing_extensions ujson urllib3 wandb \
    watchtower xgboost xmltodict yaml";

/// These may build a session when they are called.
const FRAMEWORKS: &str =
    "airflow awsglue dagster databricks great_expectations kedro luigi pandera prefect pydeequ pytest sedona sparknlp";

/// These read objects from files. Such an object may be a whole job.
const PICKLERS: &str = "cloudpickle dill joblib marshal pickle shelve";

#[derive(Clone, Copy, PartialEq)]
pub enum Package {
    BuiltIn,
    Standard,
    ThirdParty,
    Pickler,
    Framework,
    Other,
}

impl Package {
    /// By the first part of a module's name.
    pub fn of(module: &str) -> Self {
        let top = module.split('.').next().unwrap_or_default();
        let lists = [
            (BUILT_IN, Self::BuiltIn),
            (PICKLERS, Self::Pickler),
            (STANDARD, Self::Standard),
            (THIRD_PARTY, Self::ThirdParty),
            (FRAMEWORKS, Self::Framework),
        ];
        let found =
            lists.into_iter().find(|(names, _)| names.contains(top) && names.split(' ').any(|name| name == top));
        found.map_or(Self::Other, |(_, package)| package)
    }

    pub fn may_build_session(self) -> bool {
        matches!(self, Self::Framework | Self::Other)
    }

    pub fn may_run_any_code(self) -> bool {
        self.may_build_session() || self == Self::Pickler
    }
}
