// Mocks the Messages API, as far as claude and opencode use it.

const tokens = { input: 1000, cached: 200, written: 30, output: 50 };
const usage = {
    input_tokens: tokens.input,
    cache_read_input_tokens: tokens.cached,
    cache_creation_input_tokens: tokens.written,
    output_tokens: tokens.output,
};
const errorTypes = { 400: 'invalid_request_error', 429: 'rate_limit_error', 529: 'overloaded_error' };

function blockOf({ write, command, inBackground, text }, id, tools) {
    const call = (name, input) => ({ type: 'tool_use', id: `toolu_${id}`, name, input });
    if (text) return { type: 'text', text };
    if (inBackground) return call('Bash', { command, run_in_background: true });
    const isOpencode = tools.some((tool) => tool.name === 'bash');
    if (command) return isOpencode ? call('bash', { command, description: 'Run it' }) : call('Bash', { command });
    const { path, content } = write;
    return isOpencode ? call('write', { filePath: path, content }) : call('Write', { file_path: path, content });
}

function answer(action, { id, body }) {
    const block = blockOf(action, id, body.tools ?? []);
    const stop_reason = action.text ? 'end_turn' : 'tool_use';
    const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model: body.model };
    if (!body.stream) return { whole: { ...message, content: [block], stop_reason, usage } };

    const [content_block, delta] = action.text
        ? [{ ...block, text: '' }, { type: 'text_delta', text: block.text }]
        : [{ ...block, input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }];
    return {
        events: [
            { type: 'message_start', message: { ...message, content: [], usage: { ...usage, output_tokens: 1 } } },
            { type: 'content_block_start', index: 0, content_block },
            { type: 'content_block_delta', index: 0, delta },
            { type: 'content_block_stop', index: 0 },
            { type: 'message_delta', delta: { stop_reason }, usage },
            { type: 'message_stop' },
        ],
    };
}

export default {
    path: /\/messages$/,
    tokens,
    isAside: (body) => !body.tools?.length,
    answer,
    error: (status, message) => ({ type: 'error', error: { type: errorTypes[status] ?? 'api_error', message } }),
};
