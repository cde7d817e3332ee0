// Mocks the generateContent API, as far as gemini uses it.

const tokens = { input: 1000, cached: 200, written: 0, output: 50 };
const thoughts = 7;
const usageMetadata = {
    promptTokenCount: tokens.input + tokens.cached,
    cachedContentTokenCount: tokens.cached,
    candidatesTokenCount: tokens.output - thoughts,
    thoughtsTokenCount: thoughts,
    totalTokenCount: tokens.input + tokens.cached + tokens.output,
};
const statusNames = { 400: 'INVALID_ARGUMENT', 429: 'RESOURCE_EXHAUSTED', 503: 'UNAVAILABLE' };

function partOf({ write, command, text }) {
    const call = (name, args) => ({ functionCall: { name, args } });
    if (write) return call('write_file', { file_path: write.path, content: write.content });
    return command ? call('run_shell_command', { command }) : { text };
}

function answer(action, { path }) {
    const candidate = { index: 0, content: { role: 'model', parts: [partOf(action)] }, finishReason: 'STOP' };
    const whole = { candidates: [candidate], usageMetadata };
    return path.endsWith(':streamGenerateContent') ? { events: [whole] } : { whole };
}

export default {
    path: /:(streamG|g)enerateContent$/,
    tokens,
    isAside: (body) => !body.tools?.length,
    // gemini asks a small model how hard the task is, and who speaks next.
    asideText: JSON.stringify({ complexity_score: 10, complexity_reasoning: 'easy', next_speaker: 'user', reasoning: 'done' }),
    answer,
    error: (code, message) => ({ error: { code, message, status: statusNames[code] ?? 'INTERNAL' } }),
};
