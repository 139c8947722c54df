import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.framework.recipes.leader.LeaderLatchListener;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.CreateMode;

/** Curator sessions that must notice no election. elections_test.go says what is expected. */
public class Elections {
  private static final int IN_FLIGHT = 4;
  private static final int REST_MS = 10;
  private static volatile boolean stopping;

  public static void main(String[] addrs) {
    try {
      run(addrs);
      System.exit(0);
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }

  private static void run(String[] addrs) throws Exception {
    List<LeaderLatch> latches = new ArrayList<>();
    List<Future<String>> writers = new ArrayList<>();
    for (int i = 0; i < addrs.length; i++) {
      latches.add(lead(connect(addrs[i]), "/latch-" + i));
      CuratorFramework busy = connect(addrs[i]);
      String parent = busy.create().forPath("/curator-" + i);
      writers.add(Executors.newSingleThreadExecutor().submit(() -> keepCreating(busy, parent)));
    }
    System.out.println("ready");
    System.in.read();
    stopping = true;
    for (Future<String> writer : writers) {
      System.out.println(writer.get());
    }
    for (LeaderLatch latch : latches) {
      require(latch.hasLeadership() && latch.getLeader().isLeader(), "a latch does not lead");
    }
  }

  private static CuratorFramework connect(String addr) throws InterruptedException {
    // Without the tracker it stays with its member, and without retries it hides no error.
    CuratorFramework client =
        CuratorFrameworkFactory.builder()
            .connectString(addr)
            .sessionTimeoutMs(30_000)
            .ensembleTracker(false)
            .retryPolicy(new RetryNTimes(0, 0))
            .build();
    client
        .getConnectionStateListenable()
        .addListener((c, state) -> require(state == ConnectionState.CONNECTED, "a session became " + state));
    client.start();
    client.blockUntilConnected();
    return client;
  }

  private static LeaderLatch lead(CuratorFramework client, String path) throws Exception {
    LeaderLatch latch = new LeaderLatch(client, path);
    latch.addListener(
        new LeaderLatchListener() {
          @Override
          public void isLeader() {}

          @Override
          public void notLeader() {
            require(false, path + " has lost the lead");
          }
        });
    latch.start();
    latch.await();
    return latch;
  }

  private static String keepCreating(CuratorFramework client, String parent) throws Exception {
    Semaphore room = new Semaphore(IN_FLIGHT);
    int sent = 0;
    while (!stopping) {
      if (sent % IN_FLIGHT == 0) {
        Thread.sleep(REST_MS);
      }
      room.acquire();
      String expected = String.format("%s/n%010d", parent, sent++);
      client
          .create()
          .withMode(CreateMode.PERSISTENT_SEQUENTIAL)
          .inBackground(
              (c, event) -> {
                require(event.getResultCode() == 0 && expected.equals(event.getName()), expected + " ended as " + event);
                room.release();
              })
          .forPath(parent + "/n");
    }
    room.acquire(IN_FLIGHT);
    return parent + " has " + sent;
  }

  private static void require(boolean holds, String otherwise) {
    if (!holds) {
      System.out.println(otherwise);
      System.exit(1);
    }
  }
}
