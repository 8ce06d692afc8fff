use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use dsh_council::member::Job;
use dsh_council::model::{Cause, Kind, Usage};
use serde_json::{Value, json};

use crate::rig::{KEY, Rig, png};
use crate::stub::{Reply, Stub};

fn drawn() -> Reply {
    let usage = json!({"input_tokens": 7, "output_tokens": 90});
    Reply::Json(200, json!({"data": [{"b64_json": BASE64_STANDARD.encode(png()), "url": ""}], "usage": usage}))
}

#[tokio::test]
async fn e12_with_no_model_the_newest_that_the_endpoint_lists_draws_a_private_file() {
    let ids = [
        "gpt-5.5",
        "dall-e-3",
        "gpt-image-1",
        "gpt-image-2.6-flare",
        "gpt-image-2.10-flare",
        "gpt-image-2.10-flare-0101",
    ];
    let mut models: Vec<_> = ids.iter().map(|id| json!({"id": id, "shutdown_date": null})).collect();
    models.push(json!({"id": "gpt-image-3", "shutdown_date": "2026-10-23"}));
    let api = Stub::start(
        move |target| if target == "GET /v1/models" { Reply::Json(200, json!({"data": models})) } else { drawn() },
    )
    .await;
    let rig = Rig::new();
    let attempt = rig.run(&Job { model: None, ..rig.job(Kind::Image, &api.url) }).await;

    let body: Value = serde_json::from_str(&api.requests()[1].body).unwrap();
    assert_eq!(body, json!({"model": "gpt-image-2.10-flare", "prompt": "Do the task."}));
    assert_eq!(attempt.usage(), Usage { calls: 1, input: 7, output: 90, cost_usd: None });
    let (file, dir) = (attempt.result.unwrap().image.unwrap(), rig.members.paths.images());
    assert_eq!((fs::read(&file).unwrap(), file.parent().unwrap()), (png(), dir.as_path()));
    assert_eq!([file, dir].map(|path| path.metadata().unwrap().permissions().mode() & 0o777), [0o600, 0o700]);
}

#[tokio::test]
async fn e12_a_timeout_here_or_at_the_gateway_is_not_retried() {
    let rig = Rig::new();
    for api in [Stub::start(|_| Reply::Never).await, Stub::start(|_| Reply::Json(504, json!({}))).await] {
        let mut job = rig.job(Kind::Image, &api.url);
        (job.limits.idle, job.limits.deadline) = (Duration::from_millis(1), Some(Duration::from_secs(3)));
        rig.run(&job).await.fault(Cause::Timeout);
        assert_eq!((api.requests().len(), Cause::Timeout.worth_retrying()), (1, false));
    }
}

#[tokio::test]
async fn e5_the_key_goes_neither_to_an_image_url_nor_along_a_redirect() {
    let jpeg = || Reply::Bytes(b"\xff\xd8\xff\xe0 a JPEG".to_vec());
    let store =
        Stub::start(move |target| if target == "GET /a.png" { Reply::Redirect("/b.png".into()) } else { jpeg() }).await;
    let url = format!("{}/a.png", store.url);
    let linking = Stub::start({
        let url = url.clone();
        move |_| Reply::Json(200, json!({"data": [{"url": url}]}))
    });
    let (rig, linking, moving) = (Rig::new(), linking.await, Stub::start(move |_| Reply::Redirect(url.clone())).await);

    let file = rig.run(&rig.job(Kind::Image, &linking.url)).await.result.unwrap().image.unwrap();
    assert_eq!(file.extension().unwrap(), "jpg");
    assert!(rig.run(&rig.job(Kind::Image, &moving.url)).await.fault(Cause::Refused).contains("307"));
    assert_eq!(
        store.requests().iter().map(|request| request.headers.contains(KEY)).collect::<Vec<_>>(),
        [false, false]
    );
}

#[tokio::test]
async fn references_go_to_the_edits_route_and_a_file_that_is_no_picture_goes_nowhere() {
    let (rig, api) = (Rig::new(), Stub::start(|_| drawn()).await);
    let with = |file| Job { images: vec![file], ..rig.job(Kind::Image, &api.url) };
    assert!(rig.run(&with(rig.write("notes.png", "text"))).await.fault(Cause::Setup).contains("notes.png"));
    rig.run(&with(rig.write("sketch.bin", png()))).await.result.unwrap();

    let [request] = &api.requests()[..] else { unreachable!() };
    assert_eq!(request.target, "POST /v1/images/edits");
    assert!(request.body.contains("name=\"image\"; filename=\"reference-0.png\"\r\nContent-Type: image/png"));
}

#[tokio::test]
async fn a_reply_without_a_usable_image_fails_with_its_reason_and_saves_nothing() {
    let rig = Rig::new();
    let refusal = json!({"error": {"message": format!("Incorrect key {KEY}")}});
    for (status, body, cause, words) in [
        (200, json!({"data": []}), Cause::Refused, "no image"),
        (200, json!({"data": [{"b64_json": BASE64_STANDARD.encode("<svg/>")}]}), Cause::Refused, "not a PNG"),
        (401, refusal, Cause::BadKey, "Incorrect key [key]). Check testKey"),
    ] {
        let api = Stub::start(move |_| Reply::Json(status, body.clone())).await;
        assert!(rig.run(&rig.job(Kind::Image, &api.url)).await.fault(cause).contains(words));
    }
    let endless = Stub::start(|_| Reply::Bytes(vec![0; 65 << 20])).await;
    assert!(rig.run(&rig.job(Kind::Image, &endless.url)).await.fault(Cause::Refused).contains("64 MiB"));
    assert!(
        rig.run(&Job { endpoint: None, ..rig.job(Kind::Image, "") }).await.fault(Cause::BadKey).contains("imageKey")
    );
    assert!(!rig.members.paths.images().exists());
}
