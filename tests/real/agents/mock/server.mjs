// Serves a scripted model API on loopback, for claude, codex, gemini and opencode.
//
// usage: server.mjs PORT FOLDER REPOSITORY
//
// FOLDER/plan has one step a line, and the last one repeats:
//
//   say [TEXT]              end the turn
//   edit TEXT               call the tool that writes TEXT to REPOSITORY/answer.txt
//   sh COMMAND              call the tool that runs a command
//   background COMMAND      the same, but as a background task; only claude has those
//   fail STATUS [SECONDS]   answer with this HTTP error, and with SECONDS as its Retry-After
//   hang                    never answer
//
// FOLDER/served.jsonl gets a line for each request, with its step and the tokens charged. FOLDER/last-request.json is
// what the model was last sent, and FOLDER/requests.jsonl has all that it was sent.
//
// A request with no tools is taken for a side request, such as one for a title, unless the file FOLDER/has-no-tools
// says that the agent has no tools at all.

import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

import anthropic from './anthropic.mjs';
import google from './google.mjs';
import openai from './openai.mjs';

const [port, folder, repository] = process.argv.slice(2);
let requests = 0;

function takeStep() {
    const [line, ...rest] = readFileSync(`${folder}/plan`, 'utf8').trimEnd().split('\n');
    if (rest.length > 0) writeFileSync(`${folder}/plan`, rest.join('\n'));
    const [name, ...words] = line.split(' ');
    return { name, argument: words.join(' ') };
}

// Returns what the model does at a step, in a form that each API's mock turns into its own.
function actionOf({ name, argument }) {
    if (name === 'edit') return { write: { path: `${repository}/answer.txt`, content: `${argument}\n` } };
    if (name === 'sh') return { command: argument };
    if (name === 'background') return { command: argument, inBackground: true };
    if (name === 'say' || name === 'aside') return { text: argument || 'Done.' };
    throw new Error(`the plan has an unknown step: ${name}`);
}

function sendJson(response, status, body, headers = {}) {
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    response.end(JSON.stringify(body));
}

function sendEvents(response, events) {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of events) {
        if (event.type) response.write(`event: ${event.type}\n`);
        response.write(`data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
}

async function serve(request, response) {
    const path = request.url.split('?')[0];
    const api = [anthropic, openai, google].find((api) => api.path.test(path));
    if (!api) return sendJson(response, 404, {});
    const body = JSON.parse(await text(request));

    // A side request, such as one for a title or for the choice of a model, is charged but takes no step of the plan.
    const isStreamed = body.stream || path.endsWith(':streamGenerateContent');
    const isAside = api.isAside(body) && !(isStreamed && existsSync(`${folder}/has-no-tools`));
    appendFileSync(`${folder}/requests.jsonl`, `${JSON.stringify(body)}\n`);
    const step = isAside ? { name: 'aside', argument: api.asideText } : takeStep();
    if (!isAside) writeFileSync(`${folder}/last-request.json`, JSON.stringify(body));
    const tokens = ['hang', 'fail'].includes(step.name) ? null : api.tokens;
    appendFileSync(`${folder}/served.jsonl`, `${JSON.stringify({ step: step.name, tokens })}\n`);

    if (step.name === 'fail') {
        const [status, seconds] = step.argument.split(' ').map(Number);
        sendJson(response, status, api.error(status, `mock error ${status}`), seconds ? { 'retry-after': seconds } : {});
    } else if (step.name !== 'hang') {
        const { events, whole } = api.answer(actionOf(step), { id: ++requests, path, body });
        if (events) sendEvents(response, events);
        else sendJson(response, 200, whole);
    }
}

createServer(serve).listen(Number(port), '127.0.0.1', () => writeFileSync(`${folder}/listening`, ''));
