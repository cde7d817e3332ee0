// Mocks the Responses API, as far as codex uses it.

const tokens = { input: 1000, cached: 200, written: 30, output: 50 };
const allInput = tokens.input + tokens.cached + tokens.written;
const usage = {
    input_tokens: allInput,
    input_tokens_details: { cached_tokens: tokens.cached, cache_write_tokens: tokens.written },
    output_tokens: tokens.output,
    output_tokens_details: { reasoning_tokens: 7 },
    total_tokens: allInput + tokens.output,
};

const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

function itemOf({ write, command, text }, id, body) {
    if (text) return { type: 'message', id: `msg_${id}`, role: 'assistant', content: [{ type: 'output_text', text }] };
    const input = JSON.stringify({ cmd: command ?? `printf %s ${quoted(write.content)} >${quoted(write.path)}` });
    // Depending on the model, codex offers the shell as a tool of its own, or inside one that runs JavaScript.
    return body.tools?.some((tool) => tool.name === 'exec_command')
        ? { type: 'function_call', call_id: `call_${id}`, name: 'exec_command', arguments: input }
        : { type: 'custom_tool_call', call_id: `call_${id}`, name: 'exec', input: `text(await tools.exec_command(${input}))` };
}

function answer(action, { id, body }) {
    const response = { id: `resp_${id}` };
    return {
        events: [
            { type: 'response.created', response },
            { type: 'response.output_item.done', item: itemOf(action, id, body) },
            { type: 'response.completed', response: { ...response, usage } },
        ],
    };
}

export default {
    path: /\/responses$/,
    tokens,
    isAside: () => false,
    answer,
    error: (status, message) => ({ error: { type: status < 500 ? 'invalid_request_error' : 'server_error', message } }),
};
