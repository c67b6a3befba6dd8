def test_redis_answers_at_the_address_that_pods_are_given(redis):
    host, port = redis.address.split(":")
    assert redis.kube.wait(lambda: redis.cli("-h", host, "-p", port, "ping")) == "PONG"
