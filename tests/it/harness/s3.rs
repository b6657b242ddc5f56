//! A SeaweedFS process that serves one S3 bucket on loopback.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Client, Process, free_addresses, wait_until};

const BUCKET: &str = "backups";

/// Dropping it kills the process.
pub(crate) struct S3 {
    _process: Process,
    address: String,
    directory: TempDir,
}

impl S3 {
    pub(crate) const ACCESS_KEY: &str = "AKIAOSTRACATEST";
    pub(crate) const SECRET_KEY: &str = "correct/horse+battery";

    pub(crate) fn start() -> Self {
        let directory = TempDir::new().unwrap();
        let credentials = json!([{"accessKey": Self::ACCESS_KEY, "secretKey": Self::SECRET_KEY}]);
        let identity =
            json!({"name": "test", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]});
        fs::write(directory.path().join("s3.json"), json!({"identities": [identity]}).to_string()).unwrap();

        let ports = free_addresses::<8>().map(|address| address.port());
        let mut weed = Command::new("weed");
        weed.current_dir(&directory).args(["-logtostderr", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]);
        weed.args(["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-master.peers=none", "-master.telemetry=false"]);
        weed.args([
            "-filer.localSocket=filer.sock",
            "-s3.localSocket=s3.sock",
            "-master.volumeSizeLimitMB=64",
            "-volume.max=64",
        ]);
        for (server, ports) in ["s3", "filer", "master", "volume"].into_iter().zip(ports.chunks(2)) {
            weed.args([format!("-{server}.port={}", ports[0]), format!("-{server}.port.grpc={}", ports[1])]);
        }
        let (_process, address) = (Process::run(&mut weed), format!("127.0.0.1:{}", ports[0]));

        // A bucket is a directory of the filer, which asks for no signature.
        let (s3, filer) = (Client::new(&address), Client::new(&format!("127.0.0.1:{}", ports[2])));
        wait_until("the bucket is there", || {
            filer.try_send("POST", &format!("/buckets/{BUCKET}/"), &[], "").is_ok_and(|reply| reply.status == 201)
        });
        wait_until("S3 is served", || s3.try_send("GET", "/", &[], "").is_ok());
        let this = Self { _process, address, directory };
        this.give_keys("default", Self::SECRET_KEY);
        this
    }

    /// What a node needs to find its keys.
    pub(crate) fn flag(&self) -> String {
        format!("--s3-keys-dir={}/keys", self.directory.path().display())
    }

    pub(crate) fn give_keys(&self, client: &str, secret_key: &str) {
        let directory = self.directory.path().join("keys").join(client);
        fs::create_dir_all(&directory).unwrap();
        fs::write(directory.join("access_key"), format!("{}\n", Self::ACCESS_KEY)).unwrap();
        fs::write(directory.join("secret_key"), secret_key).unwrap();
    }

    /// The settings of a repository in its bucket.
    pub(crate) fn settings(&self) -> Value {
        json!({"bucket": BUCKET, "endpoint": format!("http://{}", self.address)})
    }
}
