// A component with the real SDK. With PORT it takes requests, and with FROM messages from that folder.
const { randomUUID } = require("node:crypto");
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const { text } = require("node:stream/consumers");
const { setTimeout: sleep } = require("node:timers/promises");
const { ROOT_CONTEXT, SpanKind, SpanStatusCode, context, propagation, trace } = require("@opentelemetry/api");
const { OTLPTraceExporter } = require("@opentelemetry/exporter-trace-otlp-http");
const { detectResources, envDetector } = require("@opentelemetry/resources");
const { BatchSpanProcessor, NodeTracerProvider } = require("@opentelemetry/sdk-trace-node");

const provider = new NodeTracerProvider({
	resource: detectResources({ detectors: [envDetector] }),
	spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter(), { scheduledDelayMillis: 100 })],
});
provider.register();
const tracer = trace.getTracer("component");

function publish(body) {
	tracer.startActiveSpan("publish", { kind: SpanKind.PRODUCER }, (span) => {
		const message = { body };
		propagation.inject(context.active(), message);
		const draft = path.join(process.env.TO, randomUUID());
		fs.writeFileSync(draft, JSON.stringify(message));
		fs.renameSync(draft, `${draft}.json`);
		span.end();
	});
}

function handle(body) {
	tracer.startActiveSpan("handle", (span) => {
		if (process.env.TO) {
			publish(body);
		} else if (body === "bad") {
			span.recordException(new Error("no such shelf"));
			span.setStatus({ code: SpanStatusCode.ERROR });
		}
		span.end();
	});
}

function consume(message) {
	const links = [{ context: trace.getSpanContext(propagation.extract(ROOT_CONTEXT, message)) }];
	return tracer.startActiveSpan("consume", { kind: SpanKind.CONSUMER, root: true, links }, async (span) => {
		handle(message.body);
		// So the children go out before the span that has the link.
		await provider.forceFlush();
		span.end();
	});
}

async function answer(request, response) {
	const body = await text(request);
	tracer.startActiveSpan("POST", { kind: SpanKind.SERVER }, propagation.extract(ROOT_CONTEXT, request.headers), (span) => {
		publish(body);
		span.end();
	});
	response.end();
}

async function poll(folder) {
	console.log("ready");
	for (;;) {
		for (const name of fs.readdirSync(folder).filter((name) => name.endsWith(".json"))) {
			await consume(JSON.parse(fs.readFileSync(path.join(folder, name), "utf8")));
			fs.rmSync(path.join(folder, name));
		}
		await sleep(20);
	}
}

if (process.env.PORT) {
	http.createServer(answer).listen(Number(process.env.PORT), "127.0.0.1", () => console.log("ready"));
} else {
	poll(process.env.FROM);
}
