"""Runs Home Assistant without its web server: home_assistant.py FOLDER MQTT_SETTINGS_JSON.

It answers each line of JSON on standard input with one on standard output: it calls the service
that the line names, if any, and gives the state of every entity. Its log goes to standard error.
"""

import asyncio
import json
import logging
import sys
from types import MappingProxyType

from homeassistant import auth, bootstrap, config, config_entries, core, loader
from homeassistant.helpers.json import json_dumps
from homeassistant.setup import async_setup_component


async def start(folder: str, broker: dict[str, str | int]) -> core.HomeAssistant:
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    settings = await config.async_hass_config_yaml(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, settings)
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    hass.config.components.update({"http", "file_upload"})
    for domain in ("homeassistant", "mqtt", *settings):
        if not await async_setup_component(hass, domain, settings):
            sys.exit(f"Home Assistant could not set up {domain}")
    if not hass.config_entries.async_entries("mqtt"):
        await hass.config_entries.async_add(
            config_entries.ConfigEntry(
                domain="mqtt",
                title="broker",
                data=broker,
                options={},
                version=2,
                minor_version=1,
                source="user",
                unique_id=None,
                discovery_keys=MappingProxyType({}),
                subentries_data=None,
            )
        )
    await hass.async_start()
    return hass


async def main() -> None:
    logging.basicConfig(level=logging.WARNING)
    hass = await start(sys.argv[1], json.loads(sys.argv[2]))
    while line := await asyncio.to_thread(sys.stdin.readline):
        request = json.loads(line)
        if request["service"]:
            domain, service = request["service"].split(".")
            await hass.services.async_call(domain, service, {"entity_id": request["entity"]}, blocking=True)
        print(json_dumps({state.entity_id: state.as_dict() for state in hass.states.async_all()}), flush=True)
    await hass.async_stop()


if __name__ == "__main__":
    asyncio.run(main())
