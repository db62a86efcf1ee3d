def test_a_worker_starts_while_redis_is_down(rig):
    rig.open_cluster()
    rig.redis.stop()

    worker = rig.forgeai.add_worker()
    rig.trials.add("no-broker-yet").start().check_end()

    assert worker.stop() == 0
    assert rig.forgeai.query("SELECT name FROM core_worker") == []
