// A run's spans as the body of an OTLP/JSON request.

import { createHash } from 'node:crypto';
import type { RecordWithEvents } from '../../record/runs.ts';
import { type Attributes, spansOf } from './spans.ts';

const KINDS = { internal: 1, client: 3 };
const STATUS_ERROR = 2;

export function otlp(source: RecordWithEvents): object {
  const { run, assay: version } = source.state.started;
  // Derived, so that a run which is sent twice is still one trace.
  const idOf = (part: string | number, bytes: number): string =>
    createHash('sha256').update(`${run} ${part}`).digest().toString('hex', 0, bytes);
  const all = spansOf(source);
  const [root] = all;
  const spans = all.map((span) => ({
    traceId: idOf('trace', 16),
    spanId: idOf(span.seq, 8),
    parentSpanId: span === root ? undefined : idOf(root.seq, 8),
    name: span.name,
    kind: span.attributes['gen_ai.operation.name'] === 'chat' ? KINDS.client : KINDS.internal,
    startTimeUnixNano: nanoseconds(span.start),
    endTimeUnixNano: nanoseconds(span.end),
    attributes: keyValues(span.attributes),
    status: span.attributes['error.type'] ? { code: STATUS_ERROR } : {},
  }));
  const resource = { attributes: keyValues({ 'service.name': 'assay', 'service.version': version }) };
  return { resourceSpans: [{ resource, scopeSpans: [{ scope: { name: 'assay', version }, spans }] }] };
}

const nanoseconds = (time: string): string => `${Date.parse(time)}000000`;

const keyValues = (attributes: Attributes): object[] =>
  Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined || value === null ? [] : { key, value: anyValue(key, value) },
  );

function anyValue(key: string, value: string | number | boolean | string[]): object {
  if (Array.isArray(value)) return { arrayValue: { values: value.map((item) => anyValue(key, item)) } };
  if (typeof value === 'number') return key.endsWith('_tokens') ? { intValue: String(value) } : { doubleValue: value };
  return typeof value === 'string' ? { stringValue: value } : { boolValue: value };
}
