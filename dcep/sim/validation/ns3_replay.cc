// Replays an ns-2 movement file and a list of UDP datagrams over 802.11b, a or p, under OLSR or AODV (ns-3.37).
// Writes one row per datagram to --out and a one-row summary to <out>.summary.csv.
#include "ns3/aodv-module.h"
#include "ns3/core-module.h"
#include "ns3/internet-module.h"
#include "ns3/mobility-module.h"
#include "ns3/olsr-module.h"
#include "ns3/propagation-module.h"
#include "ns3/wifi-module.h"

#include <chrono>
#include <cmath>
#include <fstream>
#include <unordered_map>

using namespace ns3;

struct Datagram {
    uint32_t id, src, dst, bytes;
    double time, delay = 0;
    uint32_t hops = 0;             // stays 0 unless delivered
    uint32_t holder = 0;           // the last node whose IP layer had it
    std::string fate = "unknown";  // "delivered", or why it was lost
};

constexpr uint16_t kPort = 9000;

// The settings of dcep's `network` and `phy`, at ns-3's own defaults. A HELLO interval of 0 is the protocol's.
static std::string routing = "olsr", standard = "80211b", channelKind = "disk";
static double dataRate = 11, broadcastRate = 1, queueLifetime = 0.5, helloInterval = 0, tcInterval = 5;
static double txPower = 20, referenceLoss = 46.68, nakagamiM = 0, noiseFigure = 7, sensitivity = -82;
static double edgeLoss = 0, pathLossExponent = 3;
static uint32_t queuePackets = 500, maxAttempts = 7, hopLimit = 64;

static double range = 0;
static NodeContainer nodes;
static Ipv4InterfaceContainer addresses;
static std::vector<Ptr<Socket>> sockets;
static std::map<Mac48Address, uint32_t> nodeOfMac;
static std::vector<Datagram> datagrams;
static std::unordered_map<uint64_t, Datagram*> byUid;  // a packet keeps its uid across hops
static uint64_t aodvPackets, aodvBytes, olsrPackets, olsrBytes, hellos, tcsOriginated, tcsForwarded;
static uint64_t dataTx, dataRetries, macFinalDrops, queueDrops, noRouteDrops;

// A frame arrives at full power or not at all, with the chance that Rayleigh fading gives it.
class FadingLoss : public PropagationLossModel {
    Ptr<UniformRandomVariable> draw = CreateObject<UniformRandomVariable>();

    double DoCalcRxPower(double dbm, Ptr<MobilityModel> a, Ptr<MobilityModel> b) const override {
        double heard = std::pow(1 - edgeLoss, std::pow(a->GetDistanceFrom(b) / range, pathLossExponent));
        return draw->GetValue() < heard ? dbm : -1000;
    }

    int64_t DoAssignStreams(int64_t) override { return 0; }
};

static StringValue Mode(double mbps) {
    std::string rate = "Rate" + std::to_string(int(mbps)) + (mbps == int(mbps) ? "" : "_5") + "Mbps";
    return StringValue(standard == "80211b" ? "Dsss" + rate : "Ofdm" + rate + (standard == "80211p" ? "BW10MHz" : ""));
}

static Datagram* Find(Ptr<const Packet> packet) {
    auto it = byUid.find(packet->GetUid());
    return it == byUid.end() ? nullptr : it->second;
}

// A sender that only missed the ACKs also reports a drop, so only the holder's drop counts.
static void Lose(Datagram* d, uint32_t node, const char* why) {
    if (d->holder == node && !d->hops) d->fate = why;
}

static void Send(Datagram* d) {
    auto packet = Create<Packet>(d->bytes);
    byUid[packet->GetUid()] = d;
    d->holder = d->src;
    InetSocketAddress to(addresses.GetAddress(d->dst), kPort);
    if (sockets[d->src]->SendTo(packet, 0, to) >= 0) return;
    NS_ABORT_MSG_IF(sockets[d->src]->GetErrno() != Socket::ERROR_NOROUTETOHOST, "send failed");
    ++noRouteDrops;
    d->fate = "no_route_source";
}

static void Receive(Ptr<Socket> socket) {
    while (auto packet = socket->Recv()) {
        Datagram* d = Find(packet);
        SocketIpTtlTag ttl;
        if (!d || d->hops || !packet->PeekPacketTag(ttl)) continue;
        d->hops = hopLimit - ttl.GetTtl() + 1;
        d->delay = (Simulator::Now() - Seconds(d->time)).GetSeconds();
        d->fate = "delivered";
    }
}

static void OnIpRx(uint32_t node, Ptr<const Packet> packet, Ptr<Ipv4>, uint32_t interface) {
    Datagram* d = Find(packet);
    if (!d || d->hops || interface == 0) return;  // AODV parks a packet without a route on the loopback
    d->holder = node;
    // Both protocols silently discard a packet that comes back to its source.
    d->fate = node == d->src ? "loop_to_source" : "unknown";
}

static void OnIpDrop(uint32_t node, const Ipv4Header&, Ptr<const Packet> packet,
                     Ipv4L3Protocol::DropReason why, Ptr<Ipv4>, uint32_t) {
    Datagram* d = Find(packet);
    if (!d) return;
    bool noRoute = why == Ipv4L3Protocol::DROP_NO_ROUTE || why == Ipv4L3Protocol::DROP_ROUTE_ERROR;
    noRouteDrops += noRoute;
    bool ttl = why == Ipv4L3Protocol::DROP_TTL_EXPIRED;
    Lose(d, node, noRoute ? "no_route_relay" : ttl ? "ttl_expired" : "unknown");
}

static void OnMacDrop(uint32_t node, WifiMacDropReason why, Ptr<const WifiMpdu> mpdu) {
    Datagram* d = Find(mpdu->GetPacket());
    if (!d) return;
    if (why == WIFI_MAC_DROP_FAILED_ENQUEUE) return;  // see OnMacTx
    if (why != WIFI_MAC_DROP_REACHED_RETRY_LIMIT) {
        ++queueDrops;
        return Lose(d, node, "queue_expired");
    }
    ++macFinalDrops;
    auto next = nodes.Get(nodeOfMac.at(mpdu->GetHeader().GetAddr1()))->GetObject<MobilityModel>();
    bool gone = nodes.Get(node)->GetObject<MobilityModel>()->GetDistanceFrom(next) > range;
    Lose(d, node, gone ? "retry_out_of_range" : "retry_in_range");  // stale route : collisions
}

// No trace reports a packet that a full queue refuses: it is one that the MAC is given and never queues.
static void OnMacTx(uint32_t node, Ptr<const Packet> packet) {
    if (Datagram* d = Find(packet)) {
        ++queueDrops;
        Lose(d, node, "queue_full");
    }
}

static void OnEnqueue(uint32_t node, Ptr<const WifiMpdu> mpdu) {
    if (Datagram* d = Find(mpdu->GetPacket())) {
        --queueDrops;
        Lose(d, node, "unknown");
    }
}

static void OnPhyTx(WifiConstPsduMap psdus, WifiTxVector, double) {
    Ptr<const WifiMpdu> mpdu = *psdus.begin()->second->begin();
    if (!mpdu->GetHeader().IsData() || !Find(mpdu->GetPacket())) return;
    ++dataTx;
    dataRetries += mpdu->GetHeader().IsRetry();
}

static void OnOlsrTx(const olsr::PacketHeader& header, const olsr::MessageList& messages) {
    ++olsrPackets;
    olsrBytes += header.GetPacketLength();  // UDP payload: no UDP, IP or MAC headers
    for (const auto& m : messages) {
        if (m.GetMessageType() == olsr::MessageHeader::HELLO_MESSAGE) ++hellos;
        if (m.GetMessageType() == olsr::MessageHeader::TC_MESSAGE)
            ++(m.GetHopCount() ? tcsForwarded : tcsOriginated);
    }
}

static void OnIpTx(Ptr<const Packet> sent, Ptr<Ipv4>, uint32_t interface) {
    auto packet = sent->Copy();
    Ipv4Header ip;
    UdpHeader udp;
    packet->RemoveHeader(ip);
    if (interface == 0 || ip.GetProtocol() != UdpL4Protocol::PROT_NUMBER) return;
    packet->RemoveHeader(udp);
    if (udp.GetDestinationPort() != aodv::RoutingProtocol::AODV_PORT) return;
    ++aodvPackets;
    aodvBytes += packet->GetSize();
}

static void ReadTraffic(const std::string& path, uint32_t count, double duration) {
    std::ifstream in(path);
    std::string line;
    NS_ABORT_MSG_IF(!std::getline(in, line) || line.find("id,") != 0, "cannot read " << path);
    while (std::getline(in, line)) {
        Datagram d;
        int n = sscanf(line.c_str(), "%u,%lf,%u,%u,%u", &d.id, &d.time, &d.src, &d.dst, &d.bytes);
        NS_ABORT_MSG_IF(n != 5 || d.src >= count || d.dst >= count || d.src == d.dst ||
                        !(d.time >= 0 && d.time < duration) || d.bytes > 2268,  // no fragments
                        "bad traffic row: " << line);
        datagrams.push_back(d);
    }
}

static Ptr<PropagationLossModel> Loss() {
    if (channelKind == "disk") {
        auto loss = CreateObjectWithAttributes<RangePropagationLossModel>("MaxRange", DoubleValue(range));
        if (edgeLoss > 0) loss->SetNext(CreateObject<FadingLoss>());
        return loss;
    }
    auto loss = CreateObjectWithAttributes<LogDistancePropagationLossModel>(
        "Exponent", DoubleValue(pathLossExponent), "ReferenceLoss", DoubleValue(referenceLoss));
    if (DoubleValue m(nakagamiM); nakagamiM > 0)
        loss->SetNext(CreateObjectWithAttributes<NakagamiPropagationLossModel>("m0", m, "m1", m, "m2", m));
    return loss;
}

static NetDeviceContainer InstallRadios() {
    auto channel = CreateObject<YansWifiChannel>();
    channel->SetPropagationLossModel(Loss());
    channel->SetPropagationDelayModel(CreateObject<ConstantSpeedPropagationDelayModel>());
    YansWifiPhyHelper phy;
    phy.SetChannel(channel);
    if (standard != "80211b") phy.SetErrorRateModel("ns3::NistErrorRateModel");
    if (channelKind == "power") {
        phy.Set("TxPowerStart", DoubleValue(txPower));
        phy.Set("TxPowerEnd", DoubleValue(txPower));
        phy.Set("RxNoiseFigure", DoubleValue(noiseFigure));
        phy.Set("CcaSensitivity", DoubleValue(sensitivity));
        phy.SetPreambleDetectionModel("ns3::ThresholdPreambleDetectionModel", "MinimumRssi", DoubleValue(sensitivity));
    }
    WifiMacHelper mac;
    mac.SetType("ns3::AdhocWifiMac");  // also on 802.11p: the WAVE module's does not tell AODV of dropped frames
    WifiHelper wifi;
    bool b = standard == "80211b", a = standard == "80211a";
    wifi.SetStandard(b ? WIFI_STANDARD_80211b : a ? WIFI_STANDARD_80211a : WIFI_STANDARD_80211p);
    wifi.SetRemoteStationManager("ns3::ConstantRateWifiManager", "DataMode", Mode(dataRate), "ControlMode",
                                 Mode(b ? 1 : a ? 6 : 3), "NonUnicastMode", Mode(broadcastRate));
    wifi.DisableFlowControl();  // or a second queue, FQ-CoDel, would hold what the MAC's refuses
    return wifi.Install(phy, mac, nodes);
}

// AODV learns of a broken link from the MAC only for neighbours whose ARP entry is alive or permanent.
static void FillArpCaches(const NetDeviceContainer& devices) {
    for (uint32_t i = 0; i < nodes.GetN(); ++i) {
        auto cache = nodes.Get(i)->GetObject<Ipv4L3Protocol>()->GetInterface(1)->GetArpCache();
        for (uint32_t j = 0; j < nodes.GetN(); ++j) {
            if (i == j) continue;
            auto entry = cache->Add(addresses.GetAddress(j));
            entry->SetMacAddress(devices.Get(j)->GetAddress());
            entry->MarkPermanent();
        }
    }
}

static void BuildNetwork(const std::string& movement, uint32_t count) {
    Config::SetDefault("ns3::WifiMacQueue::MaxSize", QueueSizeValue(QueueSize(PACKETS, queuePackets)));
    Config::SetDefault("ns3::WifiMacQueue::MaxDelay", TimeValue(Seconds(queueLifetime)));
    Config::SetDefault("ns3::WifiRemoteStationManager::MaxSsrc", UintegerValue(maxAttempts));
    Config::SetDefault("ns3::Ipv4L3Protocol::DefaultTtl", UintegerValue(hopLimit));
    Config::SetDefault("ns3::olsr::RoutingProtocol::TcInterval", TimeValue(Seconds(tcInterval)));
    if (helloInterval > 0)
        Config::SetDefault("ns3::" + routing + "::RoutingProtocol::HelloInterval", TimeValue(Seconds(helloInterval)));

    nodes.Create(count);
    Ns2MobilityHelper(movement).Install();
    for (uint32_t i = 0; i < count; ++i)
        NS_ABORT_MSG_IF(!nodes.Get(i)->GetObject<MobilityModel>(), "no position for node " << i);

    NetDeviceContainer devices = InstallRadios();
    InternetStackHelper internet;
    internet.SetIpv6StackInstall(false);
    if (routing == "olsr") internet.SetRoutingHelper(OlsrHelper());
    else internet.SetRoutingHelper(AodvHelper());
    internet.Install(nodes);
    addresses = Ipv4AddressHelper("10.0.0.0", "255.255.0.0").Assign(devices);
    FillArpCaches(devices);

    for (uint32_t i = 0; i < count; ++i) {
        auto node = nodes.Get(i);
        auto device = DynamicCast<WifiNetDevice>(devices.Get(i));
        auto ip = node->GetObject<Ipv4L3Protocol>();
        nodeOfMac[device->GetMac()->GetAddress()] = i;
        device->GetPhy()->TraceConnectWithoutContext("PhyTxPsduBegin", MakeCallback(OnPhyTx));
        device->GetMac()->TraceConnectWithoutContext("DroppedMpdu", MakeBoundCallback(OnMacDrop, i));
        device->GetMac()->TraceConnectWithoutContext("MacTx", MakeBoundCallback(OnMacTx, i));
        auto queue = device->GetMac()->GetTxop()->GetWifiMacQueue();
        queue->TraceConnectWithoutContext("Enqueue", MakeBoundCallback(OnEnqueue, i));
        ip->TraceConnectWithoutContext("Rx", MakeBoundCallback(OnIpRx, i));
        ip->TraceConnectWithoutContext("Drop", MakeBoundCallback(OnIpDrop, i));
        if (routing == "olsr") ip->GetRoutingProtocol()->TraceConnectWithoutContext("Tx", MakeCallback(OnOlsrTx));
        else ip->TraceConnectWithoutContext("Tx", MakeCallback(OnIpTx));
        sockets.push_back(Socket::CreateSocket(node, UdpSocketFactory::GetTypeId()));
        sockets[i]->Bind(InetSocketAddress(Ipv4Address::GetAny(), kPort));
        sockets[i]->SetIpRecvTtl(true);
        sockets[i]->SetRecvCallback(MakeCallback(Receive));
    }
}

int main(int argc, char** argv) {
    std::string movement, traffic, out;
    uint32_t count = 0, run = 1;
    double duration = 0;
    CommandLine cmd;
    cmd.AddValue("movement", "ns-2 movement file", movement);
    cmd.AddValue("traffic", "CSV with header id,time_s,src,dst,bytes", traffic);
    cmd.AddValue("nodes", "number of nodes", count);
    cmd.AddValue("range", "radio range in metres", range);
    cmd.AddValue("duration", "simulated seconds", duration);
    cmd.AddValue("run", "RngRun", run);
    cmd.AddValue("out", "per-datagram CSV to write", out);
    cmd.AddValue("routing", "olsr or aodv", routing);
    cmd.AddValue("standard", "80211b, 80211a or 80211p", standard);
    cmd.AddValue("channel", "disk or power", channelKind);
    cmd.AddValue("tx_power_dbm", "on the power channel", txPower);
    cmd.AddValue("reference_loss_db", "at one metre", referenceLoss);
    cmd.AddValue("nakagami_m", "fading; 0 is none", nakagamiM);
    cmd.AddValue("noise_figure_db", "of a receiver", noiseFigure);
    cmd.AddValue("sensitivity_dbm", "the least power at which a preamble is detected", sensitivity);
    cmd.AddValue("data_rate_mbps", "one of the standard's", dataRate);
    cmd.AddValue("broadcast_rate_mbps", "one of the standard's", broadcastRate);
    cmd.AddValue("queue_packets", "size of the MAC queue", queuePackets);
    cmd.AddValue("queue_lifetime_s", "longest wait in it", queueLifetime);
    cmd.AddValue("max_attempts", "transmissions of a data frame", maxAttempts);
    cmd.AddValue("hop_limit", "IP time to live", hopLimit);
    cmd.AddValue("hello_interval_s", "HELLO interval", helloInterval);
    cmd.AddValue("tc_interval_s", "OLSR TC interval", tcInterval);
    cmd.AddValue("edge_loss", "chance that a frame fades out at the edge of range", edgeLoss);
    cmd.AddValue("path_loss_exponent", "of that chance, or of the power channel", pathLossExponent);
    cmd.Parse(argc, argv);
    NS_ABORT_MSG_IF(!count || range <= 0 || duration <= 0 || out.empty(), "see --help");
    std::ofstream rows(out), summary(out + ".summary.csv");
    NS_ABORT_MSG_IF(!rows || !summary, "cannot write " << out);

    auto start = std::chrono::steady_clock::now();
    std::clock_t loaded = std::clock();  // start-up is not part of a run
    RngSeedManager::SetRun(run);
    ReadTraffic(traffic, count, duration);
    BuildNetwork(movement, count);
    for (auto& d : datagrams) Simulator::ScheduleWithContext(d.src, Seconds(d.time), Send, &d);
    Simulator::Stop(Seconds(duration));
    Simulator::Run();
    std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;

    rows << "id,delivered,delay_s,hops,fate\n";
    for (const auto& d : datagrams) {
        if (d.hops) rows << d.id << ",1," << d.delay << ',' << d.hops << ',' << d.fate << '\n';
        else rows << d.id << ",0,,," << d.fate << '\n';
    }
    summary << "nodes,duration_s,aodv_packets,aodv_bytes,olsr_packets,olsr_bytes,hellos,tcs_originated,tcs_forwarded,"
               "data_mac_tx,data_mac_retries,mac_final_drops,queue_drops,no_route_drops,events,wall_s,cpu_s\n"
            << count << ',' << duration << ',';
    for (uint64_t n : {aodvPackets, aodvBytes, olsrPackets, olsrBytes, hellos, tcsOriginated, tcsForwarded, dataTx,
                       dataRetries, macFinalDrops, queueDrops, noRouteDrops, Simulator::GetEventCount()})
        summary << n << ',';
    summary << wall.count() << ',' << double(std::clock() - loaded) / CLOCKS_PER_SEC << '\n';
    Simulator::Destroy();
}
