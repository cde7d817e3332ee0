//! Checks that adding the hook to any settings file leaves one that the agent accepts, and that
//! adding it a second time changes nothing.
#![no_main]

use loopdb_fuzz::input::agent_settings::AgentSettings;
use loopdb_fuzz::model::setup::InteractiveAgent;

const TIMEOUT_SECONDS: u64 = 60;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for agent in InteractiveAgent::ALL {
        let with_the_hook =
            |text: &str| AgentSettings::parse(agent, text)?.with_hook(TIMEOUT_SECONDS);
        let Ok(once) = with_the_hook(text) else {
            continue;
        };
        let twice = with_the_hook(&once.text()).unwrap();
        assert_eq!(twice.text(), once.text());

        twice.remove_calls();
        assert!(AgentSettings::parse(agent, &twice.text()).is_ok());
    }
});
