"""Multi-host replicas, in sizes that a simulated cluster would be slow to reach."""

from raycontroller.api.cluster import INT32_MAX, WorkerGroupSpec
from raycontroller.api.views import Pod
from raycontroller.cluster import marks, replicas
from raycontroller.cluster.census import Members
from raycontroller.kube.objects import Meta


def host(replica, index, number):
    place = {marks.REPLICA_NAME: replica, marks.REPLICA_INDEX: index, marks.HOST_INDEX: number}
    return Pod(Meta(name=f"{replica}-{number}", labels=place))


def begun(count, hosts):
    """A group of which each replica has only its first host."""
    members = Members()
    for index in map(str, range(count)):
        members.add(host(index, index, "0"))
    group = WorkerGroupSpec(group_name="g", template={}, replicas=count, num_of_hosts=hosts)
    return group, members


def test_judging_a_replica_costs_by_the_pods_that_it_has_not_by_those_that_it_lacks():
    (replica,) = replicas.of(*begun(1, hosts=INT32_MAX))
    assert not replica.is_broken(refused=False)


def test_one_plan_finishes_only_so_many_replicas_and_each_of_them_whole():
    group, members = begun(100, hosts=4)
    places, _ = replicas.vacancies(group, members, replicas.of(group, members), 10, b"")
    assert [place[marks.HOST_INDEX] for place in places] == ["1", "2", "3"] * 4


def test_a_whole_replica_comes_before_a_lone_host_of_the_same_index():
    group, members = begun(1, hosts=2)
    for number in "01":
        members.add(host("whole", "0", number))
    assert [replica.name for replica in replicas.of(group, members)] == ["whole", "0"]


def test_a_replica_is_not_finished_while_another_still_holds_its_index():
    group, members = begun(1, hosts=2)
    kept = replicas.of(group, members)
    members.add(host("doomed", "0", "1"))
    assert replicas.vacancies(group, members, kept, 10, b"") == ([], True)
